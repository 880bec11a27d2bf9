"""`lineal quarantine`"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.output import counted, printable
from lineal.errors import NotFoundError
from lineal.settings import Settings

if TYPE_CHECKING:
    from lineal.ingest.queues import Queue

Names = Annotated[list[str] | None, typer.Argument(help="As `list` gives them. All if left out.")]


def list_all() -> None:
    """List the observations that were set aside, and why."""
    with _queues() as queues:
        items = [item for queue in queues for item in queue.quarantined()]
    for item in items:
        arrived = time.strftime("%Y-%m-%d %H:%M", time.gmtime(item.arrived_at)) if item.arrived_at else "?"
        print(printable(f"{arrived}  {item.name}  {item.reason}"))
    if not items:
        print("Nothing is in quarantine.")


def retry(names: Names = None) -> None:
    """Ingest them again, as after an upgrade. Exits with 1 if some are set aside once more."""
    with _queues() as queues:
        held = [(queue, item) for queue in queues for item in queue.quarantined()]
        if unknown := set(names or ()) - {item.name for _, item in held}:
            raise NotFoundError(f"{min(unknown)!r} is not in quarantine. See `lineal quarantine list`.")
        chosen = [(queue, item) for queue, item in held if not names or item.name in names]
        for queue, item in chosen:
            queue.retry(item)
    retried = {item.name for _, item in chosen}
    with _queues() as queues:
        again = [item for queue in queues for item in queue.quarantined() if item.name in retried]
    print(f"Tried {counted(len(chosen), 'observation')} again; {len(again):,} set aside once more.")
    for item in again:
        print(printable(f"{item.name}  {item.reason}"))
    if again:
        raise typer.Exit(1)


@contextmanager
def _queues() -> Iterator["list[Queue]"]:
    """The store's, or on a worker its own, once what waited in them has been dealt with."""
    from lineal.cli.session import reachable_store
    from lineal.ingest.inbox import drain, queues_of
    from lineal.ingest.queues import FolderQueue
    from lineal.spool import resend_all
    from lineal.store.location import is_elsewhere, located

    settings = located(Settings.load())
    if settings.api_url and is_elsewhere(settings):
        resend_all(settings)
        yield [FolderQueue(settings)]
        return
    with reachable_store() as store:
        drain(store)
        yield queues_of(store)


COMMANDS = {"quarantine.list": list_all, "quarantine.retry": retry}
