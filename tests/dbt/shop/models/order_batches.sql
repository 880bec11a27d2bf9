{{ config(
    materialized='incremental', incremental_strategy='microbatch', event_time='placed_at', batch_size='year',
    begin=modules.datetime.date.today().isoformat(), unique_key='order_id' if target.type == 'postgres' else none
) }}
select order_id, placed_at from {{ ref('stg_orders') }}
