models:
  - name: stg_customers
    description: Customers, with their addresses in lower case.
    columns:
      - name: customer_id
        data_tests: [unique]
  - name: stg_orders
    description: Orders, with amounts in euros.
    columns:
      - name: status
        data_tests:
          - accepted_values:
              arguments:
                values: [paid, shipped, cancelled]
  - name: stg_refunds
    description: Refunds, with amounts in euros.
