{% macro from_cents(cents) -%}
    cast({{ cents }} / 100 as decimal(12, 2))
{%- endmacro %}
