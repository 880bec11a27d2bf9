sources:
  - name: app
    description: Nightly copies of the application's tables.
    schema: raw
    loader: airflow
    config:
      meta:
        owner: data-platform@example.com
    tables:
      - name: customers
        identifier: app_customers
        description: Everyone who has an account.
        columns:
          - name: email
            description: The address that the customer signs in with.
            config:
              tags: [pii]
          - name: full_name
            config:
              tags: [pii]
      - name: orders
        identifier: app_orders
        description: Every order, cancelled ones included.
        columns:
          - name: total_cents
            description: The price of the goods before any discount, in euro cents.
          - name: discount_percent
            description: The discount on the whole order, from 0 to 100.
      - name: refunds
        identifier: app_refunds
        description: Money paid back. An order can have several refunds.
