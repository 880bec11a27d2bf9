models:
  - name: calendar
    description: One row per day. dbt's metrics need it.
    config:
      schema: reference
    time_spine:
      standard_granularity_column: date_day
    columns:
      - name: date_day
        granularity: day

semantic_models:
  - name: sales
    model: ref('daily_sales')
    description: What the metrics may add up and group by.
    config:
      meta:
        owner: analytics@example.com
    defaults:
      agg_time_dimension: order_date
    primary_entity: sales_day
    dimensions:
      - name: order_date
        type: time
        type_params:
          time_granularity: day
      - name: region
        type: categorical
    measures:
      - name: revenue
        agg: sum

metrics:
  - name: net_revenue
    label: Net revenue
    description: Payments less refunds, in euros.
    type: simple
    type_params:
      measure: revenue
    config:
      meta:
        owner: finance@example.com
