select note_id from {{ source('loaded', 'raw_notes') }}
