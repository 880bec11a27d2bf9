{{ config(materialized='external', location='revenue.parquet', enabled=target.type == 'duckdb') }}
select customer_id, revenue from {{ ref('revenue') }}
