view: spend {
  derived_table: {
    sql: select email, sum(cents) as spent
      from marts.orders o join ${customers.SQL_TABLE_NAME} c on c.id = o.customer_id
      where {% condition orders.status %} status {% endcondition %} and country != 'literal-in-a-query'
      group by 1 ;;
  }
  dimension: spent {}
}

view: big_spend {
  derived_table: { sql: select * from ${spend.SQL_TABLE_NAME} where spent > 100 ;; }
  dimension: email {}
}

view: by_country {
  derived_table: {
    explore_source: sales {
      column: country { field: buyers.country }
      column: paid {}
      derived_column: doubled { sql: paid * 2 ;; }
    }
  }
  dimension: doubled {}
}
