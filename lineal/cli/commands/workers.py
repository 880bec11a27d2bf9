"""`lineal workers`"""

import sys
import time
from typing import Annotated

import typer

from lineal.cli.output import counted, printable
from lineal.errors import InputError
from lineal.settings import Settings


def setup(
    url: Annotated[str, typer.Argument(help="Airflow's address as workers reach it.")],
    guard: Annotated[
        bool,
        typer.Option(
            "--guard", help="Add a ci token for the schema guard. Any DAG can then read all lineage."
        ),
    ] = False,
) -> None:
    """Print the variables with which tasks reach the API. Run it again to rotate the tokens."""
    from lineal.cli.session import open_store
    from lineal.remote import root_of
    from lineal.store.tokens import create_token, list_tokens

    root, name = root_of(url), time.strftime("workers-%Y%m%d-%H%M%S", time.gmtime())
    with open_store() as store, store.write() as connection:
        earlier = [token for token in list_tokens(connection) if token.name.startswith("workers-")]
        options = {"URL": root, "TOKEN": create_token(connection, name, "ingest")}
        # Revoking the earlier ones must not stop a guard that uses them.
        if guard or any(token.kind == "ci" for token in earlier):
            options["CI_TOKEN"] = create_token(connection, name, "ci")
    for option, value in options.items():
        print(f"AIRFLOW__LINEAL__{option}={value}")
    print("Set these for all of Airflow's components, and restart them.", file=sys.stderr)
    for old in sorted({token.name for token in earlier} - {name}):
        print(f"Then run: lineal token revoke {printable(old)}", file=sys.stderr)


def send() -> None:
    """Send the observations that wait on this host's disk. Exits with 1 if some are left."""
    from lineal.spool import resend_all, spooled

    settings = Settings.load()
    if not settings.api_url:
        raise InputError("This host has no URL to report to. Run `lineal workers setup` on the API server.")
    before = len(spooled(settings))
    sent = resend_all(settings)
    print(printable(f"Sent {counted(sent, 'observation')} to {settings.api_url}."))
    if sent < before:
        print(f"{before - sent:,} were refused, or are in another process's hands. See `lineal doctor`.")
        raise typer.Exit(1)


COMMANDS = {"workers.setup": setup, "workers.send": send}
