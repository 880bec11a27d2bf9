"""Puts a question to the local store, or to the API if `LINEAL_URL` is set."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Concatenate, ParamSpec, TypeVar
from urllib.parse import quote, urlencode

from lineal.analysis.lens import Lens
from lineal.cli.session import open_store
from lineal.model.times import parse_time
from lineal.questions.registry import ROUTES
from lineal.settings import Settings

Given = ParamSpec("Given")
Answer = TypeVar("Answer")


def ask(
    function: Callable[Concatenate[Lens, Given], Answer], *values: Given.args, **named: Given.kwargs
) -> Answer:
    return ask_as_of(None, function, *values, **named)


def ask_as_of(
    as_of: str | None,
    function: Callable[Concatenate[Lens, Given], Answer],
    /,
    *values: Given.args,
    **named: Given.kwargs,
) -> Answer:
    moment = parse_time(as_of) if as_of else None
    settings = Settings.load()
    if settings.url:
        given = inspect.signature(function).bind(None, *values, **named).arguments
        answer: Answer = _over_http(
            settings, function, dict([*given.items()][1:], as_of=as_of, env=settings.env)
        )
        return answer
    with open_store() as store, store.write() if ROUTES[function].writes else store.read() as connection:
        return function(Lens(connection, settings.environment, as_of=moment), *values, **named)


def _over_http(settings: Settings, function: Callable[..., Any], given: dict[str, Any]) -> Any:
    from pydantic import BaseModel, TypeAdapter

    from lineal.remote import call

    route = ROUTES[function]
    path, query = route.path, {}
    body = b"" if route.method == "POST" else None
    for name, value in given.items():
        if isinstance(value, BaseModel):
            body = value.model_dump_json(by_alias=True).encode()
        elif f"{{{name}}}" in path:
            path = path.replace(f"{{{name}}}", quote(str(value), safe=""))
        elif value is not None:
            query[name] = value
    reader = replace(settings, token=settings.ci_token or settings.token)
    content = call(reader, f"{path}?{urlencode(query, doseq=True)}", body)
    return TypeAdapter(inspect.signature(function, eval_str=True).return_annotation).validate_json(content)
