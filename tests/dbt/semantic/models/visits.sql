select id as visit_id, customer_id, cents as seconds, status as page, placed_at as seen_at from raw.orders
