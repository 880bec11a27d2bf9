view: customers {
  extends: [keyed]
  sql_table_name: marts.customers ;;
  dimension: email { tags: ["pii"] }
  dimension: country {}
  parameter: level {
    type: unquoted
    allowed_value: { value: "country" }
    allowed_value: { value: "region" }
  }
  dimension: place { sql: ${TABLE}.{% parameter level %} ;; }
  dimension: contact {
    sql: {% if _user_attributes['role'] == 'staff' %} ${email} {% else %} ${country} {% endif %} ;;
  }
  set: public { fields: [country] }
}
