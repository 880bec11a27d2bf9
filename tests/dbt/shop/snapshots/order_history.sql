{% snapshot order_history %}
{{ config(unique_key='order_id', strategy='timestamp', updated_at='placed_at') }}
select order_id, status, placed_at from {{ ref('stg_orders') }}
{% endsnapshot %}
