connection: "warehouse"
include: "/views/*.view"
include: "layer.lkml"

explore: base_orders {
  extension: required
  view_name: orders
  join: buyers {
    from: customers
    sql_on: ${orders.customer_id} = ${buyers.id} ;;
    fields: [public*]
  }
}

explore: sales {
  extends: [base_orders]
  sql_always_where: ${orders.status} != 'literal-in-a-filter' ;;
  join: order_items { sql: cross join unnest(${orders.items}) as order_items ;; }
}
