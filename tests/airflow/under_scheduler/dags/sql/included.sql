create table if not exists from_include_v1 as select id from notes
