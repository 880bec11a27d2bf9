select
    id as order_id,
    customer_id,
    status,
    {{ from_cents('total_cents') }} as total,
    discount_percent,
    cast(ordered_at as date) as order_date,
    updated_at
from {{ source('app', 'orders') }}
