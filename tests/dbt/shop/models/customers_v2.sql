select c.id, c.name, k.country
from {{ source('app', 'customers') }} c join {{ ref('countries') }} k on k.code = c.country_code
