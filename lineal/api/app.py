"""Builds the REST API around a store and a way to tell who is asking."""

from collections.abc import Callable
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.responses import JSONResponse

from lineal.api import graph_routes
from lineal.api.dependencies import current_viewer
from lineal.errors import AmbiguousNameError, LinealError, NotFoundError, StoreError
from lineal.store.database import Store

_STATUS: dict[type, int] = {NotFoundError: 404, AmbiguousNameError: 409, StoreError: 503}


def create_api(open_store: Callable[[], Store], authenticate: Callable[..., Any]) -> FastAPI:
    """`authenticate` is a FastAPI dependency that gives a `Viewer`, or refuses the request."""
    app = FastAPI(title="Lineal", version="1", docs_url=None, redoc_url=None, openapi_url=None)
    app.state.open_store = open_store
    app.dependency_overrides[current_viewer] = authenticate
    # Asking for the viewer here keeps a route that forgets to from being public.
    app.include_router(graph_routes.router, prefix="/api/v1", dependencies=[Depends(current_viewer)])
    app.add_exception_handler(LinealError, _explain)
    return app


def _explain(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, _STATUS.get(type(error), 400))
