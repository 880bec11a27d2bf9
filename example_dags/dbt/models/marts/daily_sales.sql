select
    orders.order_date,
    customers.region,
    count(*) as orders,
    sum(orders.paid - orders.refunded) as revenue
from {{ ref('fct_orders') }} as orders
join {{ ref('dim_customers') }} as customers on customers.customer_id = orders.customer_id
where orders.status != 'cancelled'
group by orders.order_date, customers.region
