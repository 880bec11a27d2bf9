{{ config(severity='warn') }}
select * from {{ ref('revenue') }} where revenue > 10
