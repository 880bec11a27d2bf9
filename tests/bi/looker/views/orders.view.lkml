view: keyed {
  extension: required
  dimension: id { primary_key: yes }
  measure: count { type: count }
}

view: orders {
  extends: [keyed]
  sql_table_name: @{SCHEMA}.orders ;;
  dimension: customer_id { sql: orders.customer_id ;; }
  dimension: amount { sql: ${TABLE}.replaced ;; description: "In euros." }
  dimension: status {}
  dimension: items {}
  dimension: is_home { type: yesno sql: ${buyers.country} = 'literal-in-a-field' ;; }
  dimension_group: placed { type: time timeframes: [date, month] sql: ${TABLE}.placed_at ;; }
  dimension_group: waiting { type: duration intervals: [day] sql_start: ${placed_date} ;; sql_end: now() ;; }
  measure: paid { type: sum sql: ${amount} ;; filters: [status: "paid"] }
}

view: order_items {
  dimension: sku { sql: ${TABLE}.sku ;; }
}
