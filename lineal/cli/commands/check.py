"""`lineal check`"""

from typing import Annotated

import typer

from lineal.cli.output import JsonOption, print_json
from lineal.errors import InputError


def check(
    name: Annotated[str, typer.Argument(help="A dataset, or any unambiguous ending of one.")],
    url: Annotated[
        str | None,
        typer.Option(
            envvar="LINEAL_CHECK_URL",
            help="The database to read. Without it, the latest stored schema is used.",
        ),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="SCHEMA.TABLE", help="Read this table, which will replace NAME.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Fail if a table's schema would break its contract, its declaration or its consumers."""
    from lineal.cli.asking import ask
    from lineal.cli.check_text import check_text
    from lineal.cli.live_schema import read_schema
    from lineal.questions.guard import check_schema, get_check, get_expectation

    if url:
        schema = read_schema(url, table or ask(get_expectation, name).dataset)
        result = ask(check_schema, name, schema)
    elif table:
        raise InputError("--table is read from a database. Give that with --url.")
    else:
        result = ask(get_check, name)
    if as_json:
        print_json(result)
    else:
        print(check_text(result))
    if not result.passed:
        raise typer.Exit(1)


COMMANDS = {"check": check}
