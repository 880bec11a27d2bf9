select id, name from {{ source('app', 'customers') }}
