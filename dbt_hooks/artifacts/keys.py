"""Primary and foreign keys, as constraints and tests state them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from dbt_hooks.artifacts.files import Json
from dbt_hooks.artifacts.project import Project
from lineal.model.observation import DatasetRef, ForeignKey

_CALL = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_VERSION = re.compile(r"""\b(?:v|version)\s*=\s*['"]?([\w.]+)['"]?""")
_QUOTED = re.compile(r"""['"]([^'"]+)['"]""")
# Before dbt 1.9 a foreign key was written as `schema.table (column, ...)`.
_FREE_FORM = re.compile(r"\s*([^()]+?)\s*\(([^()]+)\)\s*")


class Keys:
    def __init__(self, project: Project, datasets: Mapping[str, DatasetRef]) -> None:
        self._project = project
        self._datasets = datasets
        self._tests: dict[str, list[Json]] = defaultdict(list)
        for key in project.order:
            if (node := project.nodes[key]).get("test_metadata"):
                self._tests[self.tested_node(node)].append(node)

    def tested_node(self, test: Json) -> str:
        if test.get("attached_node"):
            return str(test["attached_node"])
        parents = self._project.parents(test)
        if len(parents) == 1:
            return parents[0]
        # A test on a source is attached to nothing, but its `model` argument names the source.
        return self._parent_named(test, str(_arguments(test).get("model")))

    def primary(self, node: Json) -> list[str]:
        """The constraint, or else the first column that is tested to be both unique and not null."""
        for columns, _ in _constraints(node, "primary_key"):
            return columns
        if node["unique_id"] not in self._tests:
            return []
        for test in self._tests_on(node, "unique_combination_of_columns"):
            if isinstance(names := _arguments(test).get("combination_of_columns"), list):
                return list(map(bare_name, names))
        unique, not_null = (
            {bare_name(test["column_name"]) for test in self._tests_on(node, name) if test.get("column_name")}
            for name in ("unique", "not_null")
        )
        return sorted(unique & not_null)[:1]

    def foreign(self, node: Json) -> list[ForeignKey]:
        stated = [(node, columns, *_referenced(rule)) for columns, rule in _constraints(node, "foreign_key")]
        for test in self._tests_on(node, "relationships"):
            given = _arguments(test)
            if test.get("column_name") and given.get("field"):
                stated.append(
                    (test, [bare_name(test["column_name"])], str(given.get("to")), [given["field"]])
                )
        keys = []
        for holder, columns, to, to_columns in stated:
            if target := self._datasets.get(self._parent_named(holder, to)):
                key = ForeignKey(columns, target, list(map(bare_name, to_columns)))
                if key not in keys:
                    keys.append(key)
        return keys

    def _tests_on(self, node: Json, name: str) -> list[Json]:
        tests = self._tests.get(node["unique_id"], ())
        return [test for test in tests if test["test_metadata"].get("name") == name]

    def _parent_named(self, node: Json, text: str) -> str:
        """The parent, or the node itself, that a `ref()`, a `source()` or a relation's name means."""
        candidates = {*self._project.parents(node), node["unique_id"]}
        matches = [key for key in candidates if _is_named(self._project.nodes[key], text)]
        return matches[0] if len(matches) == 1 else ""


def bare_name(column: object) -> str:
    return str(column).strip().strip('"`')


def _arguments(test: Json) -> Json:
    return (test.get("test_metadata") or {}).get("kwargs") or {}


def _constraints(node: Json, kind: str) -> Iterator[tuple[list[str], Json]]:
    for name, holder in ((None, node), *(node.get("columns") or {}).items()):
        for rule in holder.get("constraints") or ():
            if rule.get("type") == kind:
                yield list(map(bare_name, [name] if name else rule.get("columns") or ())), rule


def _referenced(rule: Json) -> tuple[str, list[str]]:
    if not rule.get("to") and (written := _FREE_FORM.fullmatch(rule.get("expression") or "")):
        return written[1], written[2].split(",")
    return rule.get("to") or "", rule.get("to_columns") or []


def _is_named(node: Json, text: str) -> bool:
    if not (call := _CALL.search(text)):
        relation, written = (
            re.sub('["`]', "", name).lower() for name in (node.get("relation_name") or "", text)
        )
        return bool(written) and f".{relation}".endswith(f".{written}")
    version = _VERSION.search(call[2])
    names = _QUOTED.findall(_VERSION.sub("", call[2]))
    if call[1] == "source":
        return names == [node.get("source_name"), node["name"]]
    is_version = str(node.get("version")) == (version[1] if version else str(node.get("latest_version")))
    return node["resource_type"] != "source" and names[-1:] == [node["name"]] and is_version
