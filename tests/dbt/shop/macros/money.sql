{% macro euros(cents) %}{{ cents }} / {{ cents_per_euro() }}{% endmacro %}
{% macro cents_per_euro() %}100.0{% endmacro %}
{% macro newest(column) %}(select max({{ column }}) from {{ this }}){% endmacro %}
