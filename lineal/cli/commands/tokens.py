"""`lineal token`"""

import time
from enum import StrEnum
from typing import Annotated

import typer

from lineal.cli.output import printable


class Kind(StrEnum):
    INGEST = "ingest"
    CI = "ci"


def create(
    name: Annotated[str, typer.Argument(help="What it is for, such as `workers`.")],
    kind: Annotated[
        Kind, typer.Option(help="ingest only reports lineage; ci reads it and opens change requests.")
    ],
) -> None:
    """Print a new token. It cannot be shown again."""
    from lineal.cli.session import open_store
    from lineal.store.tokens import create_token

    with open_store() as store, store.write() as connection:
        token = create_token(connection, name, "ingest" if kind is Kind.INGEST else "ci")
    print(token)


def list_all() -> None:
    """List the tokens that work."""
    from lineal.cli.session import open_store
    from lineal.store.tokens import list_tokens

    with open_store() as store, store.read() as connection:
        for token in list_tokens(connection):
            day = time.strftime("%Y-%m-%d", time.gmtime(token.created_at))
            print(f"{day}  {token.kind:6}  {printable(token.name)}")


def revoke(name: str) -> None:
    """Make the tokens of this name stop working."""
    from lineal.cli.session import open_store
    from lineal.store.tokens import revoke_tokens

    with open_store() as store, store.write() as connection:
        revoke_tokens(connection, name)
    print(f"Revoked {printable(name)}.")


COMMANDS = {"token.create": create, "token.list": list_all, "token.revoke": revoke}
