select text from {{ source('loaded', 'raw_notes') }}
