"""Assembles the `lineal` command. Command modules import heavy libraries only when they run."""

import sys
from importlib.metadata import entry_points

import typer

from lineal.errors import LinealError

app = typer.Typer(
    help="Column-level data lineage for Airflow and dbt.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
ingest_app = typer.Typer(help="Store lineage from files.", no_args_is_help=True)
app.add_typer(ingest_app, name="ingest")


@app.callback()
def _root() -> None:
    pass


def main() -> None:
    # An entry point's name is the command's path, such as `demo` or `ingest.dbt`.
    for entry in entry_points(group="lineal.commands"):
        group, _, name = entry.name.rpartition(".")
        (ingest_app if group == "ingest" else app).command(name)(entry.load())
    try:
        app()
    except LinealError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
