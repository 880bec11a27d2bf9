"""Reads YAML into the format's models, and says where a fault is."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from lineal.errors import InputError
from lineal.files import read_text
from lineal.sources.declared.format import Declarations, Section
from lineal.yaml_limits import check_yaml

_MOST_FAULTS = 10
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SHAPES = {
    "string_type": "it must be one piece of text. Put it in quotes if it holds a colon or a bracket.",
    "list_type": "it must be a list. Start each item with `- `.",
    "model_type": "it must hold `key: value` lines.",
    "dict_type": "it must hold `key: value` lines.",
    "string_too_short": "it is empty.",
}
Place = Sequence[str | int]


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._root = self._compose(read_text(path))
        try:
            self.content = Declarations.model_validate(self._plain(self._root))
        except ValidationError as error:
            faults = error.errors(include_input=False)
            # A mistyped key also leaves the right one missing.
            mistyped = {fault["loc"][:-1] for fault in faults if fault["type"] == "extra_forbidden"}
            told = (each for each in faults if each["type"] != "missing" or each["loc"][:-1] not in mistyped)
            lines = list(dict.fromkeys(map(self._explained, told)))
            raise InputError("\n".join(lines[:_MOST_FAULTS])) from None

    def line(self, *place: str | int) -> int:
        """Where a value is, or else the nearest one around it. Any spelling of a key will do."""
        node, line = self._root, _line(self._root)
        section: type[Section] | None = Declarations
        for step in place:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = node.value[step]
                line = _line(node)
            elif isinstance(node, yaml.MappingNode) and isinstance(step, str):
                names = section.accepted_keys() if section else {}
                for key, value in node.value:
                    if step in (key.value, names.get(key.value)):
                        node, line = value, _line(key)
                section = _inner(section, step)
        return line

    def fault(self, place: Place, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.line(*place)}: {message}")

    def _compose(self, text: str) -> yaml.Node:
        try:
            check_yaml(text, str(self.path))
            documents: list[yaml.Node] = [
                each for each in yaml.compose_all(text, _LOADER) if each.value != ""
            ]
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            where = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
            raise InputError(
                f"{self.path}{where}: this is not YAML ({error.problem}). Indent with spaces, evenly, "
                "and put quotes around text that holds `: ` or starts with * or @."
            ) from None
        except yaml.YAMLError:
            raise InputError(f"{self.path} holds a control character. Save it as plain text.") from None
        if not documents:
            raise InputError(f"{self.path} is empty. To retire all that it declared, write `assets: []`.")
        if len(documents) > 1:
            raise InputError(
                f"{self.path}, line {_line(documents[1])}: a second document starts here. "
                "Remove the `---`, and list the assets under one `assets:`."
            )
        return documents[0]

    def _plain(self, node: yaml.Node) -> Any:
        """Scalars stay text, so that an asset may be named `2026` or `NO`."""
        if isinstance(node, yaml.ScalarNode):
            # A name pasted from a web page must still be found when it is typed.
            return None if node.tag.endswith(":null") else node.value.replace("\N{NO-BREAK SPACE}", " ")
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item) for item in node.value]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            plain = self._plain(value)
            others = plain if isinstance(plain, list) else [plain]
            if key.value == "<<" and all(isinstance(each, dict) for each in others):
                merged = {name: item for each in (*reversed(others), merged) for name, item in each.items()}
            elif not isinstance(key.value, str):
                raise InputError(f"{self.path}, line {_line(key)}: a key must be text. Put it in quotes.")
            elif key.value in own:
                raise InputError(
                    f"{self.path}, line {_line(key)}: `{key.value}` is given twice. "
                    "Keep one, or start a new item of the list with `- `."
                )
            else:
                own[key.value] = plain
        return merged | own

    def _explained(self, fault: ErrorDetails) -> str:
        place, kind = fault["loc"], fault["type"]
        section: type[Section] | None = Declarations
        key, keys = "", Declarations.accepted_keys()
        for step in place:
            if isinstance(step, str) and section:
                key, keys, section = step, section.accepted_keys(), _inner(section, step)
        if kind == "extra_forbidden":
            message = _unknown_key(key, keys)
        elif kind == "missing":
            message = f"`{key}` is missing here."
        elif kind.startswith("date_"):
            message = f"`{key}` must be a date like 2026-01-31."
        else:
            cause = _SHAPES.get(kind) or fault["msg"].removeprefix("Value error, ")
            message = f"in `{key}`, {cause}" if key else f"{cause} Start with `assets:`."
        return str(self.fault(place, message))


def _unknown_key(key: str, keys: dict[str, str]) -> str:
    if key in keys:
        return f"`{key}` is given twice, in two spellings. Keep one."
    if near := difflib.get_close_matches(key.lower(), keys, 1):
        return f"`{key}` is not a key here. Did you mean `{near[0]}`?"
    return f"`{key}` is not a key here. Use {', '.join(dict.fromkeys(keys.values()))}."


def _inner(section: type[Section] | None, key: str) -> type[Section] | None:
    name = section.accepted_keys().get(key) if section else None
    pending: list[Any] = [section.model_fields[name].annotation] if section and name else []
    for kind in pending:
        if isinstance(kind, type) and issubclass(kind, Section):
            return kind
        pending += get_args(kind)
    return None


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
