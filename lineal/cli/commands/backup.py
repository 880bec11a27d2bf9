"""`lineal backup` and `lineal restore`"""

from pathlib import Path
from typing import Annotated

import typer

from lineal.cli.output import counted, printable


def backup(file: Annotated[Path, typer.Argument(help="A new file, such as lineal-monday.db.")]) -> None:
    """Copy the store to one file, while Airflow runs."""
    from lineal.cli.session import open_store
    from lineal.ingest.inbox import drain
    from lineal.store.backup import back_up

    with open_store() as store:
        drain(store)
        rows = back_up(store, file)
    print(printable(f"Copied {counted(rows, 'row')} from {store.address} to {file}."))


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup, or a lineal.db.")],
    replace: Annotated[bool, typer.Option("--replace", help="Lose what the store holds now.")] = False,
) -> None:
    """Fill the store from a file. This also moves a SQLite store to PostgreSQL."""
    from lineal.cli.session import reachable_store
    from lineal.store import backup

    # What waits in the inbox is newer than the backup, so it is ingested afterwards.
    with reachable_store() as store:
        rows = backup.restore(store, file, replace)
    if file.resolve() == store.settings.default_store.resolve():
        # The store has moved, and its inbox goes with it.
        store.settings.inbox_owner.unlink(missing_ok=True)
    print(printable(f"Restored {counted(rows, 'row')} to {store.address}. Restart Airflow's API servers."))


COMMANDS = {"backup": backup, "restore": restore}
