"""What to ask each platform's catalog, beyond the columns."""

from typing import NamedTuple


class Queries(NamedTuple):
    schemas: str
    """Database and schema."""
    tables: str
    """Schema, name, whether a query defines it, whether it stores that query's rows, comment, definition."""
    comments: str | None = None
    """Schema, table, column, comment."""
    keys: str | None = None
    """Schema, table, key, target schema and table (null for a primary key), column, target column."""


_POSTGRES = Queries(
    """
    select current_database(), nspname from pg_catalog.pg_namespace
    where left(nspname, 3) <> 'pg_' and nspname <> 'information_schema'""",
    # A partition is a piece of its table, and an extension's tables are not the user's.
    """
    select n.nspname, c.relname, c.relkind in ('v', 'm') as is_view, c.relkind = 'm' as is_stored,
           d.description, case when c.relkind in ('v', 'm') then pg_catalog.pg_get_viewdef(c.oid, true) end
    from pg_catalog.pg_class c
    join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    left join pg_catalog.pg_description d
        on d.objoid = c.oid and d.classoid = c.tableoid and d.objsubid = 0
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition
        and left(n.nspname, 3) <> 'pg_' and n.nspname <> 'information_schema'
        and not exists (
            select from pg_catalog.pg_depend e
            where e.classid = c.tableoid and e.objid = c.oid and e.deptype = 'e'
        )
    order by 1, 2""",
    """
    select n.nspname, c.relname, a.attname, d.description
    from pg_catalog.pg_description d
    join pg_catalog.pg_class c on c.oid = d.objoid and c.tableoid = d.classoid
    join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum = d.objsubid
    order by c.oid, a.attnum""",
    """
    select n.nspname, c.relname, k.conname, tn.nspname as target_schema, t.relname as target,
           a.attname, ta.attname as target_column
    from pg_catalog.pg_constraint k
    cross join unnest(k.conkey, k.confkey) with ordinality as pair (own, theirs, place)
    join pg_catalog.pg_class c on c.oid = k.conrelid
    join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum = pair.own
    left join pg_catalog.pg_class t on t.oid = k.confrelid
    left join pg_catalog.pg_namespace tn on tn.oid = t.relnamespace
    left join pg_catalog.pg_attribute ta on ta.attrelid = t.oid and ta.attnum = pair.theirs
    where k.contype in ('p', 'f') and k.conparentid = 0
    order by c.oid, k.conname, pair.place""",
)

_DUCKDB = Queries(
    "select database_name, schema_name from duckdb_schemas() where database_name = current_database()",
    """
    select schema_name, table_name, false, false, comment, null
    from duckdb_tables() where database_name = current_database()
    union all
    select schema_name, view_name, true, false, comment, sql
    from duckdb_views() where database_name = current_database() and not internal
    order by 1, 2""",
    """
    select schema_name, table_name, column_name, comment from duckdb_columns()
    where database_name = current_database() and comment <> '' order by column_index""",
    """
    select schema_name, table_name, constraint_index, schema_name, referenced_table,
           unnest(constraint_column_names), unnest(referenced_column_names)
    from duckdb_constraints()
    where database_name = current_database() and constraint_type in ('PRIMARY KEY', 'FOREIGN KEY')""",
)

_SQLITE = Queries(
    "select null, 'main'",
    """
    select 'main', name, type = 'view', 0, null, sql from sqlite_master
    where type in ('table', 'view') and substr(name, 1, 7) <> 'sqlite_' order by name""",
    # A foreign key that names no columns means the target's primary key.
    keys="""
    with plain as (select name from sqlite_master where type = 'table' and rootpage > 0)
    select schema, name, key, schema, target, own, theirs from (
        select 'main' as schema, t.name, -1 as key, null as target, c.name as own, null as theirs,
               c.pk as place
        from plain t cross join pragma_table_info(t.name) c where c.pk
        union all
        select 'main', t.name, k.id, k."table", k."from",
               coalesce(k."to", (select name from pragma_table_info(k."table") where pk = k.seq + 1)), k.seq
        from plain t cross join pragma_foreign_key_list(t.name) k
    ) order by name, key, place""",
)


def queries_for(platform: str) -> Queries:
    own = {"postgres": _POSTGRES, "duckdb": _DUCKDB, "sqlite": _SQLITE}
    return own.get(platform) or _information_schema(platform)


def _information_schema(platform: str) -> Queries:
    database = "null" if platform == "mysql" else "table_catalog"
    users = """lower(t.table_schema) not in (
        'information_schema', 'pg_catalog', 'pg_internal', 'mysql', 'performance_schema', 'sys')"""
    return Queries(
        f"select distinct {database}, table_schema from information_schema.tables t where {users}",
        f"""
        select t.table_schema, t.table_name, case when t.table_type = 'VIEW' then 1 else 0 end as is_view,
               0 as is_stored, null as remark, v.view_definition
        from information_schema.tables t
        left join information_schema.views v
            on v.table_schema = t.table_schema and v.table_name = t.table_name
        where {users} order by 1, 2""",
    )
