{{ config(materialized='materialized_view', enabled=target.type == 'postgres') }}
select count(*) as orders from {{ ref('stg_orders') }}
