{{ config(materialized='view') }}
select id as order_id, customer_id, {{ euros('cents') }} as amount, status, placed_at
from {{ source('app', 'orders') }}
