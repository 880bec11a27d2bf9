- dashboard: sales
  title: Sales
  elements:
  - name: note
    type: text
  - title: By country
    model: sales
    explore: sales
    fields: [buyers.country, orders.paid]
    listen: {Month: orders.placed_month}
    dynamic_fields:
    - {table_calculation: share, expression: "${orders.paid} / sum(${orders.paid})"}
