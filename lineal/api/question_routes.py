"""Serves every registered question and action."""

import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request

from lineal import questions
from lineal.analysis.lens import Lens
from lineal.analysis.rights import Viewer, rights_of
from lineal.api.dependencies import StoreDep, allowed
from lineal.discovery import modules_in
from lineal.garbage import collector_paused
from lineal.model.times import parse_time
from lineal.questions.registry import ROUTES, Name, Route
from lineal.store.database import Store

_UNSTORABLE = re.compile(
    rb"(?<!\\)(?:\\\\)*\\u(?:0000|d[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..\\u)d[c-f])", re.IGNORECASE
)
"""JSON's escape for a NUL, or for half of a surrogate pair."""


async def _refuse_unstorable(request: Request) -> None:
    """Any text in a body may be looked up in the store, whose drivers fail on these."""
    if _UNSTORABLE.search(await request.body()):
        raise HTTPException(400, "The body holds a NUL or half a character. Take it out.")


def question_router() -> APIRouter:
    modules_in(questions)
    router = APIRouter(dependencies=[Depends(_refuse_unstorable)])
    # Fixed paths come before those with a parameter in their place.
    for function, route in sorted(ROUTES.items(), key=lambda each: each[1].path):
        router.add_api_route(route.path, _endpoint(function, route), methods=[route.method])
    return router


def _endpoint(function: Callable[..., Any], route: Route) -> Callable[..., Any]:
    def endpoint(
        viewer: Viewer, store: Store, env: str | None, as_of: str | None = None, **given: Any
    ) -> Any:
        if "{dag_id}" in route.path and not viewer.readable_dags({given["dag_id"]}):
            raise HTTPException(403, "You may not read this DAG. Ask an Airflow administrator for access.")
        moment = parse_time(as_of) if as_of else None
        with store.write() if route.writes else store.read() as connection, collector_paused():
            lens = Lens(connection, env or store.settings.environment, rights_of(viewer, connection), moment)
            return function(lens, **given)

    def keyword(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)

    signature = inspect.signature(function, eval_str=True)
    parameters = [
        keyword("viewer", Annotated[Viewer, Depends(allowed(*route.roles))]),
        keyword("store", StoreDep),
        *(keyword(each.name, each.annotation, each.default) for each in [*signature.parameters.values()][1:]),
        *(keyword(name, Name | None, None) for name in (("env",) if route.writes else ("env", "as_of"))),
    ]
    vars(endpoint)["__signature__"] = signature.replace(parameters=parameters)
    endpoint.__name__, endpoint.__doc__ = function.__name__, function.__doc__
    return endpoint
