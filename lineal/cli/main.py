"""Assembles the `lineal` command. Command modules import heavy libraries only when they run."""

import sys
from collections.abc import Callable
from importlib.metadata import entry_points, version
from typing import Annotated

import typer

from lineal.cli.doctor import doctor
from lineal.cli.drift import drift
from lineal.cli.export import export_json
from lineal.cli.output import printable
from lineal.cli.trace import trace
from lineal.errors import LinealError


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("lineal"))
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Column-level data lineage for Airflow and dbt."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    groups = {
        "": app,
        "ingest": typer.Typer(help="Store lineage from files.", no_args_is_help=True),
        "export": typer.Typer(help="Write the graph out.", no_args_is_help=True),
    }
    commands: dict[str, Callable[..., None]] = {
        "trace": trace,
        "drift": drift,
        "doctor": doctor,
        "export.json": export_json,
    }
    # An entry point's name is the command's path, such as `demo` or `ingest.dbt`.
    added = {entry.name: entry.load() for entry in entry_points(group="lineal.commands")}
    for path, command in (commands | added).items():
        group, _, name = path.rpartition(".")
        groups[group].command(name)(command)
    for name, group_app in groups.items():
        if name:
            app.add_typer(group_app, name=name)
    return app


def main() -> None:
    try:
        build_app()()
    except LinealError as error:
        print(f"Error: {printable(error)}", file=sys.stderr)
        sys.exit(2)
