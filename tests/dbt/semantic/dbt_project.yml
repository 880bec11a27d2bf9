name: semantic
profile: shop
on-run-end: ["{{ log('dbt_hooks.capture') }}"]
flags:
  send_anonymous_usage_stats: false
models:
  semantic:
    +materialized: table
