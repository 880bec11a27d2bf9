"""Streams the rows of a CSV or JSON Lines file, with the names of columns in lower case."""

import csv
import json
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from lineal.errors import InputError
from lineal.sql.limits import MAX_SCRIPT_CHARACTERS

Row = dict[str, Any]
_LINES_BEFORE_HEADER = 50


def read_rows(path: Path, wanted: Collection[str], landmarks: Collection[str]) -> Iterator[tuple[int, Row]]:
    """Each row's line and its `wanted` columns. The header is the first line with one of the `landmarks`."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if is_json(path):
                yield from _json_rows(path, file, wanted)
            else:
                yield from _csv_rows(path, file, wanted, landmarks)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Unpack it, or save it as UTF-8.") from None


def is_json(path: Path) -> bool:
    with path.open(encoding="utf-8-sig") as file:
        return file.read(1000).lstrip().startswith(("{", "["))


def _json_rows(path: Path, lines: Iterator[str], wanted: Collection[str]) -> Iterator[tuple[int, Row]]:
    picks: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
            keys = tuple(record.keys())
        except (ValueError, AttributeError, RecursionError):
            raise InputError(
                f"{path}, line {number}: not a JSON object. Export JSON Lines, or CSV."
            ) from None
        if keys not in picks:
            picks[keys] = [(_column(key), key) for key in keys if _column(key) in wanted]
        yield number, {name: record[key] for name, key in picks[keys]}


def _csv_rows(
    path: Path, file: TextIO, wanted: Collection[str], landmarks: Collection[str]
) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(MAX_SCRIPT_CHARACTERS)
    head = list(islice(file, _LINES_BEFORE_HEADER))
    skipped, delimiter, names = _header(path, head, landmarks)
    picks = [(name, place) for place, name in enumerate(names) if name in wanted]
    width = picks[-1][1] + 1
    reader = csv.reader(chain(head[skipped:], file), delimiter=delimiter, strict=True, skipinitialspace=True)
    line = skipped + 1
    try:
        for cells in reader:
            if len(cells) >= width and not any(cells[len(names) :]):
                yield line, {name: cells[place] for name, place in picks}
            elif any(map(str.strip, cells)):
                raise csv.Error(f"the row has {len(cells)} fields and the header {len(names)}")
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Export it again, with the SQL in quotes.") from None


def _header(path: Path, head: list[str], landmarks: Collection[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(head, 1):
        for delimiter in ",;\t|":
            names = [_column(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
            if len(names) > 1 and any(name in landmarks for name in names):
                return number, delimiter, names
    raise InputError(
        f"{path} has no header with the column {' or '.join(landmarks)}. "
        "Export the history with the names of its columns."
    )


def _column(name: str) -> str:
    # Web consoles write "Query Text", and flatten a record into "error_result.reason".
    return name.strip(' "').lower().replace(" ", "_").replace(".", "_")
