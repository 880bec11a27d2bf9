select
    id as customer_id,
    lower(email) as email,
    full_name,
    upper(country) as country_code,
    signed_up_at
from {{ source('app', 'customers') }}
