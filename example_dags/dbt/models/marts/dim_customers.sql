with purchases as (
    select
        customer_id,
        count(*) as orders,
        max(order_date) as last_order_date,
        sum(paid - refunded) as lifetime_value
    from {{ ref('fct_orders') }}
    where status != 'cancelled'
    group by customer_id
)

select
    customers.customer_id,
    customers.email,
    customers.country_code,
    countries.region,
    customers.signed_up_at,
    coalesce(purchases.orders, 0) as orders,
    purchases.last_order_date,
    coalesce(purchases.lifetime_value, 0) as lifetime_value
from {{ ref('stg_customers') }} as customers
left join {{ ref('countries') }} as countries on countries.code = customers.country_code
left join purchases on purchases.customer_id = customers.customer_id
