"""Builds the REST API around a store and a way to tell who is asking."""

from collections.abc import Callable
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from lineal.api import routes
from lineal.api.dependencies import admitting, own_token, token_viewer
from lineal.api.question_routes import question_router
from lineal.discovery import modules_in
from lineal.errors import LinealError
from lineal.store.database import Store

PREFIX = "/api/v1"
_FAULTS_LISTED = 5


def create_api(open_store: Callable[[], Store], authenticate: Callable[..., Any]) -> FastAPI:
    """`authenticate` is a FastAPI dependency that gives a user's `Viewer`, or refuses the request."""
    app = _api(open_store, authenticate)
    # The host's login would refuse Lineal's own tokens, so requests that carry one never meet it.
    app.add_middleware(_TokenSwitch, for_tokens=_api(open_store, token_viewer))
    return app


def _api(open_store: Callable[[], Store], authenticate: Callable[..., Any]) -> FastAPI:
    app = FastAPI(title="Lineal", version="1", docs_url=None, redoc_url=None, openapi_url=None)
    app.state.open_store = open_store
    for router in (question_router(), *(module.router for module in modules_in(routes))):
        # Asking for the viewer here keeps a route that forgets to from being public.
        app.include_router(router, prefix=PREFIX, dependencies=[Depends(admitting(authenticate))])
    app.add_exception_handler(LinealError, _explain)
    app.exception_handler(RequestValidationError)(_explain_invalid)
    return app


class _TokenSwitch:
    def __init__(self, app: ASGIApp, for_tokens: ASGIApp) -> None:
        self._for_users, self._for_tokens = app, for_tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_token = scope["type"] == "http" and own_token(Headers(scope=scope))
        await (self._for_tokens if has_token else self._for_users)(scope, receive, send)


def _explain(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, getattr(error, "http_status", 400))


def _explain_invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer repeats the input, which may be secret, and fails on a NaN or half a character."""
    faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:_FAULTS_LISTED])
    return JSONResponse({"detail": "; ".join(faults).encode(errors="replace").decode()}, 422)
