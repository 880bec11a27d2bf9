{{ config(materialized='incremental', unique_key='order_id') }}

with refunds as (
    select order_id, sum(amount) as refunded
    from {{ ref('stg_refunds') }}
    group by order_id
)

select
    orders.order_id,
    orders.customer_id,
    orders.status,
    orders.order_date,
    cast(orders.total * (1 - orders.discount_percent / 100) as decimal(12, 2)) as paid,
    coalesce(refunds.refunded, 0) as refunded,
    orders.updated_at
from {{ ref('stg_orders') }} as orders
left join refunds on refunds.order_id = orders.order_id
{% if is_incremental() %}
where orders.updated_at >= (select max(updated_at) from {{ this }})
{% endif %}
