"""`lineal drift`"""

import sys
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.output import JsonOption, console, print_json, printable

if TYPE_CHECKING:
    from rich.text import Text

    from lineal.model.results import DriftEvent

_STYLES = {"added": "green", "removed": "red", "renamed": "yellow", "retyped": "yellow"}
_CONSUMERS_LISTED = 12
_TIME = "%Y-%m-%d %H:%M:%S UTC"


def drift(
    dag: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this DAG's datasets and their ancestry.")
    ] = None,
    dataset: Annotated[str | None, typer.Option(metavar="NAME", help="Only this dataset.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many changes.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List schema changes, newest first, with the run that showed each and what lies downstream."""
    from lineal.cli.asking import ask
    from lineal.questions.datasets import get_drift

    events = ask(get_drift, dag, dataset, limit or sys.maxsize)
    if as_json:
        print_json(events)
    else:
        _print_events(events)


def _print_events(events: list["DriftEvent"]) -> None:
    from rich.text import Text

    lines = []
    for _, group in groupby(events, lambda event: (event.at, event.dataset_id)):
        first, *rest = group
        pins = (("job", first.job), ("run", first.run), ("commit", (first.commit or "")[:10]))
        lines.append(Text.assemble((printable(first.dataset), "bold"), "  ", first.at.strftime(_TIME)))
        if pinned := ", ".join(f"{label} {printable(value)}" for label, value in pins if value):
            lines.append(Text(f"  first seen by {pinned}", "dim"))
        lines += [line for event in (first, *rest) for line in _event_lines(event)]
        lines.append(Text())
    console().print(Text("\n").join(lines[:-1]) if lines else "No schema changes.")


def _event_lines(event: "DriftEvent") -> list["Text"]:
    from rich.text import Text

    what = {
        "added": f"{event.column}  {event.after or ''}",
        "removed": f"{event.column}  {event.before or ''}",
        "renamed": f"{event.before} → {event.after}",
        "retyped": f"{event.column}  {event.before} → {event.after}",
    }[event.change]
    line = Text.assemble("  ", (f"{event.change:8}", _STYLES[event.change]), " ", printable(what.rstrip()))
    if event.reverts:
        line.append(f"  (reverts the change of {event.reverts:{_TIME}})", "cyan")
    if event.reverted_at:
        line.append(f"  (reverted {event.reverted_at:{_TIME}})", "cyan")
    consumers = sorted(event.downstream, key=lambda consumer: not consumer.certain)
    names = [each.name if each.certain else f"perhaps {each.name}" for each in consumers[:_CONSUMERS_LISTED]]
    if len(consumers) > len(names):
        names.append(f"{len(consumers) - len(names)}{'+' if event.downstream_truncated else ''} more")
    return [line, Text(f"{'':11}downstream: {printable(', '.join(names))}", "dim")] if names else [line]


COMMANDS = {"drift": drift}
