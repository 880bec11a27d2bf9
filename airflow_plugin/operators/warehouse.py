"""A task that scans a database, and the way from a connection's id to its database for the command line."""

import os
from collections.abc import Sequence
from typing import Any

from airflow.providers.common.sql.operators.sql import BaseSQLOperator
from airflow.sdk import BaseHook
from airflow.sdk.exceptions import AirflowNotFoundException

from airflow_plugin.capture.sessions import session_of
from lineal.errors import InputError
from lineal.sources.warehouse.database import Database, file_database


class WarehouseScanOperator(BaseSQLOperator):
    """Stores the tables, comments, keys and view definitions of the database behind `conn_id`.

    :param schemas: names or patterns of the schemas to scan; all, by default
    :param exclude_schemas: names or patterns of those to leave out
    :param profile: also measure each table and its columns, which reads every row
    """

    template_fields: Sequence[str] = ("schemas", "exclude_schemas", *BaseSQLOperator.template_fields)

    def __init__(
        self,
        *,
        conn_id: str,
        schemas: str | Sequence[str] = (),
        exclude_schemas: str | Sequence[str] = (),
        profile: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(conn_id=conn_id, **kwargs)
        self.schemas = schemas
        self.exclude_schemas = exclude_schemas
        self.profile = profile

    def execute(self, context: Any) -> None:
        # These load SQLAlchemy and sqlglot, which parsing a DAG should not pay for.
        from lineal.cli.warehouse_scan import scan_database
        from lineal.sources.warehouse.observe import SchemaFilter

        patterns = (
            [each] if isinstance(each, str) else each for each in (self.schemas, self.exclude_schemas)
        )
        database = _database_of(self.get_db_hook(), self.conn_id)
        for line in scan_database(database, SchemaFilter(*patterns), profile=self.profile):
            self.log.info("%s", line)


def connection_database(conn_id: str) -> Database | None:
    # Outside a task, this is how Airflow's own commands get to the connections in its database.
    os.environ.setdefault("_AIRFLOW_PROCESS_CONTEXT", "server")
    try:
        return _database_of(BaseHook.get_hook(conn_id), conn_id)
    except AirflowNotFoundException:
        return None


def _database_of(hook: Any, conn_id: str | None) -> Database:
    session = session_of(hook)
    if session is None or session.instance.endswith("://memory"):
        raise InputError(f"The connection {conn_id} is to no lasting SQL database. Check its type and host.")
    if session.file:
        return file_database(session.platform, session.file)
    return Database(session.instance, hook.get_conn, [hook.connection.password])
