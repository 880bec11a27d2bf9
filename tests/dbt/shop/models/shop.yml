version: 2

groups:
  - name: finance
    owner: {name: Finance, email: finance@example.com}

sources:
  - name: app
    schema: raw
    loader: airflow
    config:
      meta: {owner: platform@example.com}
    tables:
      - name: orders
        description: One row per order.
        config:
          loaded_at_field: placed_at
          freshness:
            warn_after: {count: 1, period: day}
        columns:
          - name: customer_id
            data_tests:
              - relationships:
                  arguments: {to: "source('app', 'customers')", field: id}
      - name: customers
  - name: files
    config:
      meta: {external_location: "{name}.csv"}
    tables: [{name: rates}]
  - name: archive
    database: old
    schema: main
    tables: [{name: history}]

models:
  - name: stg_orders
    config:
      event_time: placed_at
      meta:
        owner: "{{ env_var('SHOP_OWNER') }}"
        token: "{{ env_var('SHOP_TOKEN') }}"
    columns:
      - name: order_id
        data_tests: [unique]
  - name: revenue
    description: Paid orders by customer.
    config: {group: finance, tags: [daily]}
    columns:
      - name: revenue
        description: In euros.
        config: {tags: [money]}
  - name: scores
    config:
      enabled: "{{ (target.type == 'duckdb') | as_bool }}"
  - name: customers
    latest_version: 2
    config:
      latest_version_pointer: {enabled: true}
    versions: [{v: 1}, {v: 2}]
  - name: refunds
    columns:
      - name: customer_id
        constraints: [{type: foreign_key, to: "ref('customers', v=1)", to_columns: [id]}]
  - name: days
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]

unit_tests:
  - name: cents_become_euros
    model: stg_orders
    given:
      - input: source('app', 'orders')
        rows: [{id: 1, cents: 250}]
    expect:
      rows: [{order_id: 1}]

semantic_models:
  - name: orders
    model: ref('order_log')
    defaults: {agg_time_dimension: placed_at}
    entities: [{name: order_id, type: primary}]
    dimensions: [{name: placed_at, type: time, type_params: {time_granularity: day}}]
    measures: [{name: amount, agg: sum}]

metrics:
  - {name: sales, label: Sales, type: simple, type_params: {measure: amount}}

exposures:
  - name: weekly_sales
    label: Weekly sales
    type: dashboard
    url: https://bi.example.com/sales
    owner: {name: Sales, email: sales@example.com}
    depends_on: ["ref('revenue')", "metric('sales')"]
