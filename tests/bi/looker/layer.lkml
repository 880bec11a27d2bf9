include: "views/orders.view.lkml"

view: +orders {
  dimension: amount { sql: ${TABLE}.cents / 100.0 ;; }
}
