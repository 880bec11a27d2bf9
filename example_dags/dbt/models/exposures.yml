exposures:
  - name: weekly_sales
    label: Weekly sales
    type: dashboard
    maturity: high
    url: https://bi.example.com/dashboards/weekly-sales
    description: Revenue by region, for the Monday meeting.
    owner:
      name: Finance
      email: finance@example.com
    depends_on:
      - ref('daily_sales')

  - name: customer_retention
    label: Customer retention
    type: dashboard
    maturity: medium
    url: https://bi.example.com/dashboards/customer-retention
    description: Who comes back, and what they spend.
    owner:
      name: Growth
      email: growth@example.com
    depends_on:
      - ref('dim_customers')
