{{ config(materialized='incremental', schema='marts') }}
select order_id, amount, placed_at from {{ ref('stg_orders') }}
{% if is_incremental() %} where placed_at > {{ newest('placed_at') }} {% endif %}
