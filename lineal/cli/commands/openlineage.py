"""`lineal ingest openlineage` and `lineal export openlineage`"""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

import typer

from lineal.cli.output import AsOfOption, counted, printable
from lineal.errors import InputError
from lineal.garbage import collector_paused
from lineal.settings import Settings

if TYPE_CHECKING:
    from lineal.sources.openlineage.events import Event

_MOST_LISTED = 10
_EVENTS_PER_REQUEST = 500


def ingest_openlineage(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="One event, an array, or JSON Lines.")
    ],
) -> None:
    """Store OpenLineage events. If some are bad, the others are stored and the exit status is 2."""
    from lineal.sources.openlineage.events import read_files

    with collector_paused():
        checked, settings = read_files(files), Settings.load()
    if settings.url:
        _send(settings, checked.events)
        print(f"Stored {counted(len(checked.events), 'event')} at {settings.url}.")
    else:
        _store(checked.events)
        print(f"Stored {counted(len(checked.events), 'event')} in the environment {settings.environment}.")
    if faults := [f"{place}: {reason}" for place, reason in checked.faults]:
        raise InputError(
            _listed(f"Left out {counted(len(faults), 'bad event')}. Mend and ingest again:", faults)
        )


def export_openlineage(
    to: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Send them to this server, with OPENLINEAGE_API_KEY as the token."),
    ] = None,
    as_of: AsOfOption = None,
    as_array: Annotated[bool, typer.Option("--json", help="Print one JSON array, not JSON Lines.")] = False,
) -> None:
    """Print the graph as OpenLineage events with column lineage, or send them to a catalog."""
    from lineal.cli.asking import ask_as_of
    from lineal.cli.forwarding import forward
    from lineal.cli.progress import progress_bar
    from lineal.questions.openlineage import get_openlineage

    events = ask_as_of(as_of, get_openlineage).events
    if not to:
        sys.stdout.writelines(json.dumps(each) + "\n" for each in ([events] if as_array else events))
        return
    with progress_bar("Sending events", len(events)) as advance:
        refused = forward(events, to, advance)
    print(f"Sent {counted(len(events) - len(refused), 'event')}.")
    if refused:
        raise InputError(
            _listed(f"The server refused {counted(len(refused), 'event')}. See its log for:", refused)
        )


def _store(events: "list[Event]") -> None:
    from lineal.cli.progress import progress_bar
    from lineal.cli.session import open_store
    from lineal.ingest.events import ingest_events

    with open_store() as store, progress_bar("Storing events", len(events)) as advance:
        ingest_events(store, events, store.settings.env, advance)


def _send(settings: Settings, events: "list[Event]") -> None:
    from lineal.remote import call

    path = "/lineage/batch?" + urlencode({"wait": "true"} | ({"env": settings.env} if settings.env else {}))
    for start in range(0, len(events), _EVENTS_PER_REQUEST):
        call(settings, path, json.dumps(events[start : start + _EVENTS_PER_REQUEST]).encode())


def _listed(title: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED:,} more"] if len(lines) > _MOST_LISTED else []
    return printable("\n  ".join([title, *lines[:_MOST_LISTED], *more]))


COMMANDS = {"ingest.openlineage": ingest_openlineage, "export.openlineage": export_openlineage}
