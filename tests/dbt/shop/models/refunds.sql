select order_id, cast(null as integer) as customer_id from {{ ref('stg_orders') }}
