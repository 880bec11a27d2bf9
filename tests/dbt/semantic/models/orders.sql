select id as order_id, customer_id, cents, status, placed_at from raw.orders
