"""`lineal ingest queries` and `lineal untracked`"""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from lineal.cli.output import JsonOption, counted, print_json, printable
from lineal.errors import InputError
from lineal.model import identity

_EXAMPLES = {
    "snowflake": "snowflake://org-account",
    "databricks": "databricks://HOST",
    "bigquery": "bigquery",
}
_STATEMENT_WIDTH = 160


def ingest_queries(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="CSV or JSON Lines exports, or a PostgreSQL URL or Airflow connection id.",
        ),
    ],
    instance: Annotated[
        str | None, typer.Option(help="Where an export is from, such as snowflake://org-account.")
    ] = None,
    database: Annotated[
        str | None, typer.Option(help="The database or catalog of names, where an export does not say.")
    ] = None,
) -> None:
    """Store who reads what, and the writes that no known pipeline made, from a history of queries."""
    from lineal.cli.session import submit
    from lineal.sources.query_log.exports import read_exports
    from lineal.sources.query_log.observe import observe_history
    from lineal.sources.query_log.postgres import read_statements
    from lineal.sources.warehouse.database import database_named

    if any(map(_is_file, sources)):
        if any("://" in source for source in sources):
            raise InputError("Give either files or one database.")
        history = read_exports([Path(source) for source in sources])
        instance = (
            _given_instance(instance, history.platform) if instance else _known_instance(history.platform)
        )
    elif len(sources) > 1 or instance or database:
        raise InputError("A live history is read from one database, with neither --instance nor --database.")
    else:
        server = database_named(sources[0])
        history, instance = read_statements(server), server.instance
    submit(observe_history(history, instance, database))
    for reason, rows in (+history.left_out).most_common():
        print(f"Left out {counted(rows, 'row')}: {reason}.")


def untracked(
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only those seen since a date, or an age like 7d.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List manual steps: writes in the query history that no known pipeline made."""
    from lineal.cli.asking import ask
    from lineal.questions.untracked import get_untracked

    steps = ask(get_untracked, since)
    if as_json:
        print_json(steps)
        return
    for step in steps:
        lines = [
            f"{step.last_seen:%Y-%m-%d %H:%M}  {step.job}",
            textwrap.shorten(step.statement, _STATEMENT_WIDTH),
        ]
        lines += [f"reads {', '.join(step.inputs)}"] if step.inputs else []
        lines += [f"also written by {', '.join(step.also_written_by)}"] if step.also_written_by else []
        print(printable("\n    ".join(lines)))
    if not steps:
        print("No untracked writes are known. `lineal ingest queries` reads the history that shows them.")


def _is_file(source: str) -> bool:
    path = Path(source)
    looks_like_one = len(path.parts) > 1 or path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl")
    return "://" not in source and (looks_like_one or path.is_file())


def _given_instance(url: str, platform: str) -> str:
    try:
        instance = identity.instance_from_url(url)
    except ValueError:
        instance = ""
    if not (instance.startswith(f"{platform}://") or instance == platform == "bigquery"):
        raise InputError(f"The export is from {platform}. Write --instance like {_EXAMPLES[platform]}.")
    return instance


def _known_instance(platform: str) -> str:
    from lineal.cli.session import open_store
    from lineal.settings import Settings
    from lineal.store.lookup import known_instances

    if platform == "bigquery":
        return platform
    known = []
    if not Settings.load().url:
        with open_store() as store:
            known = known_instances(store, platform, None)
    if len(known) != 1:
        choice = " or ".join(known) or _EXAMPLES[platform]
        raise InputError(f"The export does not say where it is from. Name that with --instance {choice}")
    return known[0]


COMMANDS = {"ingest.queries": ingest_queries, "untracked": untracked}
