"""Tokens for programs. The store keeps only a digest of each."""

import secrets
import time
from hashlib import sha256
from typing import Any, Literal

from sqlalchemy import Connection, bindparam

from lineal.errors import NotFoundError
from lineal.settings import TOKEN_PREFIX
from lineal.store.tables import tokens

TokenKind = Literal["ingest", "ci"]
_BY_DIGEST = tokens.select().where(tokens.c.digest == bindparam("digest"))


def create_token(connection: Connection, name: str, kind: TokenKind) -> str:
    token = TOKEN_PREFIX + secrets.token_urlsafe(32)
    connection.execute(
        tokens.insert().values(digest=_digest(token), name=name, kind=kind, created_at=time.time())
    )
    return token


def find_token(connection: Connection, token: str) -> Any | None:
    return connection.execute(_BY_DIGEST, {"digest": _digest(token)}).first()


def list_tokens(connection: Connection) -> list[Any]:
    return list(connection.execute(tokens.select().order_by(tokens.c.created_at)))


def revoke_tokens(connection: Connection, name: str) -> None:
    if not connection.execute(tokens.delete().where(tokens.c.name == name)).rowcount:
        raise NotFoundError(f"No token is named {name!r}. `lineal token list` shows them.")


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()
