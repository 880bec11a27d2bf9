"""Assembles the `lineal` command. Command modules import heavy libraries only when they run."""

import sys
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lineal.cli import commands
from lineal.cli.output import printable
from lineal.discovery import added, modules_in
from lineal.errors import LinealError

_GROUPS = {
    "ingest": "Store lineage from dbt, OpenLineage, declarations, BI tools or query history.",
    "export": "Write the graph out.",
    "schema": "Compare schemas, and export their history.",
    "token": "Manage the tokens with which programs use the API.",
    "workers": "Deliver lineage from other hosts.",
    "quarantine": "List and retry observations that could not be stored.",
}
_TASKS = {
    "Get started": "demo doctor",
    "Collect lineage": "ingest scan",
    "Explore": "trace drift dictionary relationships schema sql export",
    "Before a merge": "impact diff gate changes acknowledge check",
    "When something looks wrong": "incident signals graph-changes alerts",
    "Audit": "privacy coverage unlinked untracked",
    "Operate": "token workers quarantine backup restore",
}
_TASK_OF = {name: task for task, names in _TASKS.items() for name in names.split()}
_DEFAULT = "(default)"


class _GroupByTask(TyperGroup):
    """Lists commands in the order of `_TASKS`, and those that other packages add last."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for name in {**_TASK_OF, **self.commands} if name in self.commands]


class _GroupWithDefault(TyperGroup):
    """Runs its own command unless the first argument names another."""

    def make_context(self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any) -> Any:
        if args and args[0] in self.commands:
            return super().make_context(info_name, args, parent, **extra)
        return self.commands[_DEFAULT].make_context(info_name, args, parent, **extra)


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


def build_app(first_word: str = "") -> typer.Typer:
    """Typer inspects every command that it is given, so it gets only those that the first word leaves."""
    app = typer.Typer(
        cls=_GroupByTask,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    # A path is `trace` or `ingest.dbt`. Other packages give theirs as the names of entry points.
    found = {path: command for module in modules_in(commands) for path, command in module.COMMANDS.items()}
    found |= {entry.name: entry.load() for entry in added("lineal.commands")}
    found = {path: each for path, each in found.items() if path.partition(".")[0] == first_word} or found
    groups = {"": app}
    for path in found.keys() & {path.rpartition(".")[0] for path in found}:
        command = found[f"{path}.{_DEFAULT}"] = found.pop(path)
        groups[path] = typer.Typer(cls=_GroupWithDefault, help=command.__doc__)
        app.add_typer(groups[path], name=path, rich_help_panel=_TASK_OF.get(path))
    for path, command in sorted(found.items()):
        group, _, name = path.rpartition(".")
        if group not in groups:
            groups[group] = typer.Typer(help=_GROUPS.get(group), no_args_is_help=True)
            app.add_typer(groups[group], name=group, rich_help_panel=_TASK_OF.get(group))
        groups[group].command(name, hidden=name == _DEFAULT, rich_help_panel=_TASK_OF.get(path))(command)
    return app


def main() -> None:
    try:
        build_app(*sys.argv[1:2])()
    except LinealError as error:
        print(f"Error: {printable(error)}", file=sys.stderr)
        sys.exit(2)
