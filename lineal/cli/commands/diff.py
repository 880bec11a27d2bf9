"""`lineal diff`"""

from pathlib import Path
from typing import Annotated

import typer

from lineal.cli.output import JsonOption, print_json
from lineal.errors import InputError


def diff(
    base: Annotated[
        str | None,
        typer.Argument(help="A dbt target folder, a file from `lineal scan --output`, or `store`."),
    ] = None,
    head: Annotated[str | None, typer.Argument(help="The same, after the change.")] = None,
    migration: Annotated[
        Path | None, typer.Option(metavar="FILE.sql", help="DDL to assess before it is applied.")
    ] = None,
    instance: Annotated[
        str | None, typer.Option(help="The server that it is about, such as postgres://db:5432.")
    ] = None,
    dialect: Annotated[str | None, typer.Option(help="Of the migration, if several are known.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a comment for a pull request.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show what a change does to tables, columns and rows, what that affects, and who must review it."""
    from lineal.analysis.diff.markdown import render
    from lineal.cli.diff_text import print_diff
    from lineal.cli.diffing import compute_diff

    if markdown and as_json:
        raise InputError("Give --markdown or --json, not both.")
    result = compute_diff(base, head, migration=migration, instance=instance, dialect=dialect)
    if as_json:
        print_json(result)
    elif markdown:
        typer.echo(render(result).encode(errors="replace"), nl=False)
    else:
        print_diff(result)


COMMANDS = {"diff": diff}
