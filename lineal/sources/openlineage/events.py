"""Finds the events in a request or a file, and checks each by itself."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from lineal.errors import InputError
from lineal.files import read_text
from lineal.sources.openlineage.facets import EventFields

Event = dict[str, Any]
"""In the shape of `EventFields`, with `eventTime` in seconds."""

MAX_FILE_BYTES = 1 << 30
_MOST_SYNTAX_FAULTS = 1000
_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")
_NEXT_LINE_OF_JSON = re.compile(r"\n(?=[{\[])")
_CAUSES = {
    "dict_type": "it must be a JSON object",
    "datetime_from_date_parsing": "it must be a time like 2026-01-31T09:00:00Z",
}


@dataclass
class Checked:
    events: list[Event] = field(default_factory=list)
    faults: list[tuple[str, str]] = field(default_factory=list)
    """Where each bad event is, and what is wrong with it."""

    def add(self, place: str, given: object) -> None:
        try:
            event = check_event(given)
        except InputError as error:
            self.faults.append((place, str(error)))
        else:
            self.events.append(event)


def check_event(given: object) -> Event:
    try:
        event: Event = _events().validate_python(given)
    except ValidationError as error:
        # The values stay out of the message: they may hold secrets.
        fault = error.errors(include_input=False)[0]
        field_name = ".".join(map(str, fault["loc"])) or "event"
        cause = _CAUSES.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{field_name}: {cause}") from None
    if not (event.get("job") or event.get("dataset")):
        raise InputError('job: Field required, as in "job": {"name": "load_orders"}')
    if event.get("eventTime") is None:
        event["eventTime"] = time.time()
    return event


def parse_body(body: bytes) -> object:
    try:
        return json.loads(body.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON: {_cause(error)}.") from None


def read_files(paths: Iterable[Path]) -> Checked:
    """Each file holds one event, an array of them, or one after another as in JSON Lines."""
    checked = Checked()
    for path in paths:
        try:
            for line, value in _values(_text(path)):
                place = f"{path}, line {line}"
                if isinstance(value, Exception):
                    checked.faults.append((place, f"not JSON: {_cause(value)}"))
                elif isinstance(value, list):
                    for number, each in enumerate(value, 1):
                        checked.add(f"{path}, event {number}", each)
                else:
                    checked.add(place, value)
        except InputError as error:
            checked.faults.append((str(path), str(error).removeprefix(f"{path} ")))
    return checked


@cache
def _events() -> TypeAdapter[Any]:
    return TypeAdapter(EventFields)


def _text(path: Path) -> str:
    text = read_text(path, MAX_FILE_BYTES)
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    return text


def _values(text: str) -> Iterator[tuple[int, object]]:
    """Each JSON value, or the error in its place, with the line on which it starts."""
    decoder = json.JSONDecoder()
    line, start, end, faults = 1, 0, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if (faults := faults + 1) > _MOST_SYNTAX_FAULTS:
                raise InputError(f"too many lines are not JSON; read only up to line {line}") from None
            resume = _NEXT_LINE_OF_JSON.search(text, start)
            value, end = error, resume.end() if resume else len(text)
        yield line, value


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "it is not UTF-8 text"
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
