"""A task that stops a table from being published with a schema that would break its consumers."""

from collections.abc import Sequence
from typing import Any

from airflow.providers.common.sql.operators.sql import BaseSQLOperator
from airflow.sdk.exceptions import AirflowFailException

from airflow_plugin.capture.sessions import session_of
from lineal.errors import InputError
from lineal.model import identity
from lineal.settings import Settings
from lineal.sources.catalog import names_in


class SchemaGuardOperator(BaseSQLOperator):
    """Fails, naming the consumers, if `table` lacks a column or a type that is expected of it.

    :param table: the table to read through `conn_id`, as SQL would name it
    :param publishes_as: the dataset whose expectations apply, if `table` is a copy that will replace it
    """

    template_fields: Sequence[str] = ("table", "publishes_as", *BaseSQLOperator.template_fields)

    def __init__(self, *, conn_id: str, table: str, publishes_as: str | None = None, **kwargs: Any) -> None:
        super().__init__(conn_id=conn_id, **kwargs)
        self.table = table
        self.publishes_as = publishes_as

    def execute(self, context: Any) -> None:
        # These load SQLAlchemy and sqlglot, which parsing a DAG should not pay for.
        from lineal.cli.asking import ask
        from lineal.cli.check_text import check_text
        from lineal.cli.live_schema import schema_in
        from lineal.questions.guard import check_schema
        from lineal.store.location import is_elsewhere

        settings = Settings.load()
        if not settings.url and is_elsewhere(settings):
            raise AirflowFailException(
                "The schema guard has to ask Lineal's API, as tasks cannot open this store. "
                "Run `lineal workers setup URL --guard` beside the API server, and set what it prints."
            )
        session = session_of(self.get_db_hook())
        if session is None or not session.has_catalog:
            raise InputError(
                f"Lineal cannot read schemas through the connection {self.conn_id}. "
                "Check that its database exists, and is of a kind that `lineal check` supports."
            )
        session.learn(session.fetch_catalog(names_in(self.table)))
        table = session.table(self.table)
        name = identity.full_name(table.instance, table.parts)
        check = ask(check_schema, self.publishes_as or name, schema_in(session.catalog, name, table.instance))
        if not check.passed:
            # Another try would find the same schema.
            raise AirflowFailException(check_text(check))
        self.log.info("%s", check_text(check))
