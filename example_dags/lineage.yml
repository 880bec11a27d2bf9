# What no pipeline reports. Load it with `lineal ingest declared lineage.yml`.

assets:
  - type: dashboard
    name: Revenue by region
    owner: finance
    fields:
      - name: Revenue
        depends_on: "metric:net_revenue.value"
      - name: Region
        depends_on: "semantic_model:sales.region"
  - type: ml_feature
    name: churn_features
    owner: growth
    description: What the churn model knows about each customer.
    fields:
      - name: spend
        depends_on: marts.dim_customers.lifetime_value
      - name: days_since_order
        depends_on: marts.dim_customers.last_order_date
  - type: reverse_etl
    name: crm_sync
    owner: growth
    description: Sends each customer's value to the CRM, every night.
    fields:
      - name: contact_email
        depends_on: marts.dim_customers.email
      - name: customer_value
        depends_on: marts.dim_customers.lifetime_value
  - type: spreadsheet
    name: Sales targets
    owner: finance

manual_steps:
  - name: set_sales_targets
    owner: finance
    reason: Targets are agreed in a meeting, from the last quarter's sales.
    inputs: [marts.daily_sales]
    outputs: [Sales targets]

teams:
  - name: finance
    email: finance@example.com
    members:
      - user: admin # The demo's login.
  - name: growth
    email: growth@example.com
    members: [growth-lead@example.com]
  - name: analytics
    email: analytics@example.com
    members: [analytics-lead@example.com]
  - name: data-platform
    email: data-platform@example.com
    members: [data-platform-lead@example.com]

annotations:
  - match: main.*
    owner: data-platform
  - match: main.customers
    column: email
    tags: [pii]
