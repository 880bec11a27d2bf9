name: shop
profile: shop

on-run-end: ["{{ log('dbt_hooks.capture') }}"]

flags:
  send_anonymous_usage_stats: false

models:
  shop:
    +meta:
      owner: analytics@example.com
    staging:
      +schema: staging
      +materialized: view
    marts:
      +schema: marts
      +materialized: table

seeds:
  shop:
    +schema: reference
