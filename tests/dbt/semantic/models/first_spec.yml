models:
  - name: days
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]
  - name: customers
    config:
      contract: {enforced: true}
    columns:
      - {name: id, data_type: integer, constraints: [{type: primary_key}]}
      - {name: name, data_type: text, config: {meta: {contains_pii: true, reviewed: true}}}
      - {name: country_code, data_type: text, config: {meta: {pii: false}}}
  - name: orders
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: "ref('customers')", field: id}

semantic_models:
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: placed_at}
    entities:
      - {name: order, type: primary, expr: order_id}
      - {name: customer, type: foreign, expr: customer_id}
    dimensions:
      - {name: placed_at, type: time, type_params: {time_granularity: day}}
      - {name: is_paid, type: categorical, expr: "status = 'paid'"}
    measures:
      - {name: amount, agg: sum, expr: cents / 100, description: In euros.}
      - {name: order_count, agg: sum, expr: "1"}
  - name: customers
    model: ref('customers')
    entities: [{name: customer, type: primary, expr: id}]
    dimensions: [{name: country, type: categorical, expr: upper(country_code)}]

metrics:
  - {name: sales, label: Sales, type: simple, type_params: {measure: amount}}
  - name: german_orders
    label: German orders
    type: simple
    type_params:
      measure: {name: order_count, filter: "{{ Dimension('order__is_paid') }}"}
    filter: "{{ Dimension('customer__country') }} = 'DE'"
  - name: basket
    label: Basket
    type: ratio
    type_params: {numerator: sales, denominator: german_orders}
  - name: growth
    label: Growth
    type: derived
    type_params:
      expr: sales - before
      metrics: [sales, {name: sales, alias: before, offset_window: 1 week}]
  - name: sales_to_date
    label: Sales to date
    type: cumulative
    type_params: {measure: amount}

saved_queries:
  - name: by_country
    query_params:
      metrics: [sales]
      group_by: ["Dimension('customer__country')", "TimeDimension('metric_time', 'week')"]
      where: ["{{ Dimension('order__is_paid') }}"]
    exports: [{name: sales_by_country, config: {export_as: table}}]

exposures:
  - name: board
    type: dashboard
    owner: {name: Sales}
    depends_on: ["metric('sales')"]
