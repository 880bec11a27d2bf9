select id, name, country_code from raw.customers
