"""`lineal coverage`"""

from typing import Annotated

import typer

from lineal.cli.output import JsonOption, console, print_json
from lineal.errors import InputError, StoreError

_LISTED = 15


def coverage(
    fail_under: Annotated[
        float | None, typer.Option(metavar="PERCENT", help="Exit with status 1 below this share.")
    ] = None,
    dag: Annotated[str | None, typer.Option(metavar="ID", help="Only what this DAG writes.")] = None,
    owner: Annotated[str | None, typer.Option(help="Only what this team or person owns.")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List more than {_LISTED} of each kind.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the share of assets that have lineage and an owner, and what is missing."""
    from lineal.cli.asking import ask
    from lineal.cli.coverage_text import print_coverage
    from lineal.questions.coverage import get_coverage, record_coverage

    if fail_under is not None and not 0 <= fail_under <= 100:
        raise InputError(f"--fail-under is {fail_under:g}. Give a percentage from 0 to 100.")
    try:
        result = ask(record_coverage, dag, owner)
    except StoreError:
        # Someone who may only read the store still gets the answer.
        result = ask(get_coverage, dag, owner)
    if as_json:
        print_json(result)
    else:
        print_coverage(result, None if everything else _LISTED)
    if fail_under is not None and result.percent < fail_under:
        console(errors=True).print(f"Coverage is {result.percent:g}%, under {fail_under:g}%.", style="red")
        raise typer.Exit(1)


COMMANDS = {"coverage": coverage}
