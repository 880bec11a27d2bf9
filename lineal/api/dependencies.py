"""Who is asking, and whether they may."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from starlette.datastructures import Headers

from lineal.analysis.rights import Caller, Role, Viewer
from lineal.settings import TOKEN_PREFIX
from lineal.store.database import Store
from lineal.store.tokens import find_token

_WHO = {"user": "an Airflow user", "ci": "a ci token", "ingest": "an ingest token"}


def current_store(request: Request) -> Store:
    store: Store = request.app.state.open_store()
    return store


StoreDep = Annotated[Store, Depends(current_store)]


def no_user() -> Viewer:
    """Authenticates for an API that takes only tokens."""
    raise HTTPException(401, "Log in first.")


def admitting(authenticate: Callable[..., Any]) -> Callable[..., Awaitable[None]]:
    """The dependency that every route runs first. FastAPI would analyse an override anew in each request."""

    async def admit(request: Request, viewer: Annotated[Viewer, Depends(authenticate)]) -> None:
        request.state.lineal_viewer = viewer

    return admit


def allowed(*roles: Role) -> Callable[..., Awaitable[Viewer]]:
    """A dependency that gives the viewer, if they have one of the roles."""

    async def check(request: Request) -> Viewer:
        viewer: Viewer = request.state.lineal_viewer
        if viewer.caller.role not in roles:
            needed = " or ".join(_WHO[role] for role in roles)
            raise HTTPException(403, f"This needs {needed}, not {_WHO[viewer.caller.role]}.")
        # Another site's page can make a browser send the login cookie, but not a header of its own.
        if request.method != "GET" and not {"authorization", "x-requested-with"} & set(request.headers):
            raise HTTPException(403, "A write with the login cookie needs the header X-Requested-With.")
        return viewer

    return check


class TokenViewer:
    """A program, which is not held to DAG permissions."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller

    def readable_dags(self, dag_ids: set[str]) -> set[str]:
        return dag_ids

    def may_read_code(self, dag_id: str) -> bool:
        return True


def own_token(headers: Headers) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" and token.strip().startswith(TOKEN_PREFIX) else None


def token_viewer(request: Request, store: StoreDep) -> TokenViewer:
    with store.read() as connection:
        token = find_token(connection, own_token(request.headers) or "")
    if token is None:
        raise HTTPException(401, "This token is unknown or revoked. Make one with `lineal token create`.")
    return TokenViewer(Caller(token.kind, token.name))
