"""`lineal export`"""

from typing import Annotated

import typer

from lineal.cli.output import print_json


def export_json(_: Annotated[bool, typer.Option("--json", hidden=True)] = False) -> None:
    """Print every dataset with its columns and their direct sources. The same graph gives the same bytes."""
    from lineal.analysis.export import export
    from lineal.cli.session import open_lens

    with open_lens() as lens:
        print_json(export(lens))
