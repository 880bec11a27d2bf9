models:
  - name: fct_orders
    description: One row per order. Each run adds the orders that changed since the last one.
    columns:
      - name: order_id
        data_tests: [unique]
      - name: customer_id
        data_tests:
          - relationships:
              arguments:
                to: ref('stg_customers')
                field: customer_id
      - name: paid
        description: What the customer paid after the discount, in euros.
      - name: refunded
        description: What was paid back, in euros.
  - name: dim_customers
    description: One row per customer, with what they have bought so far.
    config:
      meta:
        owner: growth@example.com
    columns:
      - name: region
        data_tests: [not_null]
      - name: lifetime_value
        description: Everything that the customer paid, less refunds, in euros.
  - name: daily_sales
    description: Sales by day and region, without cancelled orders.
    config:
      meta:
        owner: finance@example.com
    columns:
      - name: revenue
        description: Payments less refunds, in euros, on the day of the order.
        data_tests: [not_null]
