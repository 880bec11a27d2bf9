name: shop
profile: shop
on-run-end: ["{{ log('dbt_hooks.capture') }}"]
flags:
  send_anonymous_usage_stats: false
models:
  shop:
    +materialized: table
