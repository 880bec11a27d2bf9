"""Finds the project's and its packages' macros that a node uses."""

import re
from collections.abc import Iterator
from functools import cache

from dbt_hooks.artifacts.files import Json
from dbt_hooks.artifacts.project import Project

_JINJA_START = re.compile(r"\{[{%]")
_CALL = re.compile(r"(?<!\w)(?:(\w++)\.)?(\w++)\s*+\(")


class Macros:
    def __init__(self, project: Project) -> None:
        self._project = project
        # An upgrade of dbt is no edit of the project.
        self._builtin_packages = {"dbt", f"dbt_{project.adapter}", "dbt_postgres", "dbt_spark"}
        self.text_from = cache(self._text_from)

    def called_by(self, node: Json) -> list[str]:
        # `depends_on.macros` will not do: it lists the calls made this time, which vary with the command
        # and with `is_incremental()`.
        return sorted(set(self._calls(node)))

    def _calls(self, node: Json) -> Iterator[str]:
        for tag in _JINJA_START.split(node.get("raw_code") or "")[1:]:
            inside = tag[: max(tag.rfind("}}"), tag.rfind("%}"))] if "}" in tag else tag
            for namespace, name in _CALL.findall(inside):
                packages = [namespace] if namespace else [node["package_name"], self._project.name, "dbt"]
                for package in packages:
                    if (key := f"macro.{package}.{name}") in self._project.macros:
                        yield key
                        break

    def _text_from(self, root: str) -> str:
        """The source of a macro and of all that it reaches, leaving out dbt's own."""
        macros, reached, waiting = self._project.macros, {root}, [root]
        while waiting:
            called = (macros[waiting.pop()].get("depends_on") or {}).get("macros") or ()
            fresh = {key for key in called if key in macros} - reached
            reached |= fresh
            waiting += fresh
        own = [key for key in sorted(reached) if key.split(".")[1] not in self._builtin_packages]
        return "".join(macros[key].get("macro_sql") or "" for key in own).replace("\r\n", "\n")
