"""Reads connector configurations. No message quotes a value, as any of them may hold a password."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lineal.errors import InputError
from lineal.files import read_text
from lineal.model.flows import Rename, Selection

_PROPERTY = re.compile(r"\s*([^#!\s=:][^\s=:]*)\s*[=:]?\s*(.*)")
_SERVER_PREFIX = re.compile(r"^debezium\.(source\.)?")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")
_PLACEHOLDER = re.compile(r"\$\{(?!topic\}|source\.|routedByValue\})")


class UnsupportedError(Exception):
    """A sound configuration whose lineage Lineal cannot tell."""


@dataclass
class Config:
    path: Path
    name: str
    values: dict[str, str]

    def get(self, *keys: str) -> str:
        """The value of the first key that is set. Later ones are older names of the same setting."""
        key = next((key for key in keys if self.values.get(key)), None)
        if key and _PLACEHOLDER.search(self.values[key]):
            raise self.fault(f"`{key}` is a placeholder. Fill it in; for a server, --instance does too.")
        return self.values[key] if key else ""

    def required(self, *keys: str) -> str:
        if value := self.get(*keys):
            return value
        raise self.fault(f"`{keys[0]}` is missing. Give the whole configuration.")

    def items(self, *keys: str) -> list[str]:
        return [
            item.strip().replace("\\,", ",")
            for item in re.split(r"(?<!\\),", self.get(*keys))
            if item.strip()
        ]

    def patterns(self, *keys: str) -> list[str]:
        return [self.pattern(keys[0], item) for item in self.items(*keys)]

    def selection(self, thing: str) -> Selection:
        return Selection(
            self.patterns(f"{thing}.include.list", f"{thing}.whitelist"),
            self.patterns(f"{thing}.exclude.list", f"{thing}.blacklist"),
        )

    def pattern(self, key: str, java: str) -> str:
        """Java's regular expression as Python's."""
        pattern = re.sub(r"\\Q(.*?)\\E", lambda quoted: re.escape(quoted[1]), java)
        pattern = re.sub(r"\(\?<(?=[A-Za-z])", "(?P<", pattern)
        pattern = re.sub(r"^\(\?([a-z]+)\)(.*)", r"(?\1:\2)", pattern)
        try:
            re.compile(pattern)
        except re.error:
            raise self.fault(f"`{key}` is not a regular expression that Lineal reads. Simplify it.") from None
        return pattern

    def rename(self, pattern_key: str, replacement_key: str) -> Rename:
        pattern = self.pattern(pattern_key, self.required(pattern_key))
        template = re.sub(r"\$(?:(\d)|\{(\w+)\})", r"\\g<\1\2>", self.values.get(replacement_key, ""))
        try:
            re.sub(pattern, template, "")
        except (re.error, IndexError):
            raise self.fault(f"`{replacement_key}` names a group that `{pattern_key}` lacks.") from None
        return Rename(rf"\A(?:{pattern})\Z", template)

    def fault(self, message: str) -> InputError:
        return InputError(f"{self.path}, connector {self.name}: {message}")


def read_configs(path: Path) -> list[Config]:
    """From a .properties file, a request to Kafka Connect's REST API, or one of its answers."""
    text = read_text(path)
    if path.suffix.lower() == ".properties":
        return _configs_in(path, _properties(text))
    try:
        return _configs_in(path, json.loads(text))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}). "
            "Mend it, or name it *.properties if that is what it is."
        ) from None
    except RecursionError:
        raise InputError(f"{path} nests too deeply for a connector's configuration.") from None


def _configs_in(path: Path, content: Any, name: str | None = None) -> list[Config]:
    if isinstance(content, list):
        return [config for item in content for config in _configs_in(path, item)]
    if isinstance(content, dict) and "connector.class" in content:
        values = {key: str(value).strip() for key, value in content.items() if value is not None}
        return [Config(path, values.get("name") or name or path.stem, values)]
    if isinstance(content, dict) and content:
        if inner := content.get("config") or content.get("info"):
            return _configs_in(path, inner, str(content.get("name") or name or path.stem))
        if all(isinstance(each, dict) for each in content.values()):
            return [config for key, each in content.items() for config in _configs_in(path, each, key)]
    raise InputError(
        f"{path} has no `connector.class`. Give a connector's configuration, "
        "or the answer to Kafka Connect's GET /connectors?expand=info."
    )


def _properties(text: str) -> dict[str, str]:
    lines = [line for line in text.split("\n") if not line.lstrip().startswith(("#", "!"))]
    joined = re.sub(r"(?<!\\)((?:\\\\)*)\\\n[ \t]*", r"\1", "\n".join(lines))
    return {
        _SERVER_PREFIX.sub("", entry[1]): _ESCAPE.sub(lambda code: code[2] or chr(int(code[1], 16)), entry[2])
        for entry in filter(None, map(_PROPERTY.fullmatch, joined.split("\n")))
    }
