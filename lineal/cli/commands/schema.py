"""`lineal schema`"""

from pathlib import Path
from typing import Annotated

import typer

from lineal.cli.output import JsonOption, print_json
from lineal.cli.saving import OutputOption, save
from lineal.errors import InputError

_SIDE = "An environment, a time, ENVIRONMENT@TIME, `now`, a database URL, or connection:ID."


def compare(
    before: Annotated[str, typer.Argument(help=_SIDE)],
    after: Annotated[str, typer.Argument(help="The same kinds of value. The script leads here.")] = "now",
    only: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Only these tables, like marts.*. Repeat it.")
    ] = None,
    mapped: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="OLD=NEW", help="A schema that has another name in AFTER. Repeat it."),
    ] = None,
    ddl: Annotated[
        bool, typer.Option("--ddl", help="Print the script that turns BEFORE into AFTER.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write that script to this file.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Compare the tables of two environments, dates or databases. The script is never run."""
    from lineal.cli.asking import ask
    from lineal.cli.schema_sides import side_named
    from lineal.cli.schema_text import print_comparison
    from lineal.model.schemas import SchemaRequest
    from lineal.questions.schemas import post_comparison

    schemas = dict(each.partition("=")[::2] for each in mapped or ())
    if not all((*schemas, *schemas.values())):
        raise InputError("--map needs two schemas. Write it like --map analytics=dbt_dev.")
    request = SchemaRequest(
        before=side_named(before), after=side_named(after), only=only or [], schemas=schemas
    )
    result = ask(post_comparison, request)
    if as_json:
        print_json(result)
    elif output or not ddl:
        print_comparison(result)
    if output or (ddl and not as_json):
        save(result.ddl, output)


def log(
    name: Annotated[str | None, typer.Argument(help="A dataset.")] = None,
    dag: Annotated[str | None, typer.Option(metavar="ID", help="All that this DAG writes.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="A date, an ISO time or an age like 7d.")
    ] = None,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print CSV, which is also what --output writes.")
    ] = False,
    output: OutputOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the changes to the columns and the code of a dataset, or of a DAG's datasets."""
    from pydantic_core import to_json

    from lineal.analysis.schemas.change_log import log_csv
    from lineal.cli.asking import ask
    from lineal.cli.schema_text import print_log
    from lineal.questions.schemas import get_change_log

    entries = ask(get_change_log, name, dag, since)
    if as_json:
        save(to_json(entries, indent=2).decode() + "\n", output)
    elif as_csv or output:
        save(log_csv(entries), output)
    else:
        print_log(entries)


COMMANDS = {"schema.compare": compare, "schema.log": log}
