"""`lineal export`"""

from typing import Annotated

import typer

from lineal.cli.output import print_json


def export_json(_: Annotated[bool, typer.Option("--json", hidden=True)] = False) -> None:
    """Print every dataset with its columns and their direct sources. The same graph gives the same bytes."""
    from lineal.cli.asking import ask
    from lineal.questions.graph import get_export

    print_json(ask(get_export))


COMMANDS = {"export.json": export_json}
