{{ config(enabled=target.type == 'duckdb') }}
select r.rate, h.year from {{ source('files', 'rates') }} r cross join {{ source('archive', 'history') }} h
