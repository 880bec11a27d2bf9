"""Reads pg_stat_statements."""

from collections import Counter

from lineal.errors import InputError
from lineal.sources.catalog import read_catalog
from lineal.sources.query_log.history import Execution, History
from lineal.sources.warehouse.database import Database, fetch

_EXTENSION = "select extnamespace::regnamespace::text from pg_extension where extname = 'pg_stat_statements'"
# A statement counts as called only once it has succeeded.
_STATEMENTS = """
    select s.query, pg_get_userbyid(s.userid)::text, s.queryid is null
    from {schema}.pg_stat_statements s
    where s.dbid = (select oid from pg_database where datname = current_database()) and s.calls > 0"""


def read_statements(database: Database) -> History:
    if database.platform != "postgres":
        raise InputError(
            f"Only PostgreSQL's history is read live, and this is {database.platform}. Give an export's path."
        )
    with database.connected() as connection, database.reading(connection) as cursor:
        if not (installed := fetch(cursor, _EXTENSION)):
            raise InputError(
                f"This database of {database.instance} lacks pg_stat_statements. Add it to the server's "
                "shared_preload_libraries, restart, and run CREATE EXTENSION pg_stat_statements."
            )
        rows = fetch(cursor, _STATEMENTS.format(schema=installed[0][0]))
        catalog = read_catalog(cursor, database.instance)
    executions = [Execution(sql, user, catalog.database) for sql, user, hidden in rows if sql and not hidden]
    left_out = Counter({"hidden from this login (grant it pg_read_all_stats)": len(rows) - len(executions)})
    return History("postgres", executions, left_out, catalog)
