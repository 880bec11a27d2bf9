"""The graph in a manifest: its nodes, their order, and what each really reads."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from dbt_hooks.artifacts.files import Artifact, Json, text_in, written_by_dbt
from lineal.errors import InputError

BUILT_KINDS = ("model", "seed", "snapshot")
_OPTIONAL_SECTIONS = ("exposures", "metrics", "semantic_models", "saved_queries", "functions", "unit_tests")


class Project:
    def __init__(self, manifest: Artifact) -> None:
        self.manifest = manifest
        content = manifest.content
        with written_by_dbt(manifest.path):
            self.nodes: dict[str, Json] = {**content["sources"], **content["nodes"]}
            for section in _OPTIONAL_SECTIONS:
                self.nodes.update(content.get(section) or {})
            self.macros: dict[str, Json] = content.get("macros") or {}
            self.groups = {group["name"]: group for group in (content.get("groups") or {}).values()}
            self.adapter: str = content["metadata"]["adapter_type"].lower()
            self.name: str = text_in(content["metadata"], "project_name") or self._name_from_id()
            self.order = self._dependency_order()
            self._inputs: dict[str, list[str]] = {}
            for key in self.order:
                self._inputs[key] = list(dict.fromkeys(self._relations_read_by(self.nodes[key])))
            self.database, self.schema = self._target()

    def inputs(self, key: str) -> list[str]:
        """The relations that a node reads, looking through ephemeral models, functions and metrics."""
        return self._inputs[key]

    def parents(self, node: Json) -> list[str]:
        return [key for key in (node.get("depends_on") or {}).get("nodes") or () if key in self.nodes]

    def _dependency_order(self) -> list[str]:
        # Sorted, because dbt lists nodes in the order in which it happened to parse them.
        graph = {key: self.parents(self.nodes[key]) for key in sorted(self.nodes)}
        for key, parents in graph.items():
            if key in parents:
                parents.remove(key)
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = " -> ".join(error.args[1])
            raise InputError(f"{self.manifest.path} has a cycle ({cycle}). Mend it in dbt.") from None

    def _relations_read_by(self, node: Json) -> Iterator[str]:
        foreign_keys = _foreign_key_targets(node)
        for key in self.parents(node):
            parent = self.nodes[key]
            if key == node["unique_id"] or (foreign_keys and _only_constrains(node, parent, foreign_keys)):
                continue
            yield from [key] if is_relation(parent) else self._inputs[key]

    def _name_from_id(self) -> str:
        """Before dbt 1.6 a manifest holds only the MD5 of the project's name."""
        packages = Counter(entry["package_name"] for entry in self.nodes.values())
        wanted = self.manifest.content["metadata"].get("project_id")
        for name in {*packages, *(macro["package_name"] for macro in self.macros.values())}:
            if hashlib.md5(name.encode(), usedforsecurity=False).hexdigest() == wanted:
                return str(name)
        return str(max(sorted(packages), key=packages.__getitem__, default="dbt"))

    def _target(self) -> tuple[str | None, str | None]:
        """The profile's database and schema, which artifacts show only through where nodes are put.

        The project's own hooks are the best witness, as they stay while models come and go.
        dbt 2 gives hooks no real place.
        """
        placed = [node for node in self.manifest.content["nodes"].values() if config_of(node)]
        hooks = [n for n in placed if n["resource_type"] == "operation" and n["package_name"] == self.name]
        if hooks:
            return hooks[0].get("database"), _default_schema(hooks[0]) or hooks[0].get("schema")
        own = [node for node in placed if not is_foreign(node)]
        return _commonest(map(_default_database, own)), _commonest(map(_default_schema, own))


def config_of(node: Json) -> Json:
    return node.get("config") or {}


def materialization(node: Json) -> str:
    return text_in(config_of(node), "materialized") or ""


def is_relation(node: Json) -> bool:
    kind = node["resource_type"]
    return kind == "source" or (kind in BUILT_KINDS and materialization(node) != "ephemeral")


def is_semantic(node: Json) -> bool:
    # The metrics of dbt before 1.6 have no `type_params`, and nothing serves them any more.
    kind = node["resource_type"]
    return kind in ("semantic_model", "saved_query") or (kind == "metric" and "type_params" in node)


def is_foreign(node: Json) -> bool:
    """A public model of another project, which this one may read but does not build."""
    return node["resource_type"] == "model" and not node.get("original_file_path") and not node.get("path")


def _default_database(node: Json) -> str | None:
    config = config_of(node)
    return None if config.get("database") or config.get("target_database") else node.get("database")


def _default_schema(node: Json) -> str | None:
    config, schema = config_of(node), node.get("schema") or ""
    if config.get("target_schema"):
        return None
    if not config.get("schema"):
        return schema
    suffix = f"_{config['schema'].strip()}"
    return schema[: -len(suffix)] if schema.lower().endswith(suffix.lower()) else None


def _commonest(votes: Iterator[str | None]) -> str | None:
    counts = Counter(vote for vote in votes if vote)
    return max(sorted(counts), key=counts.__getitem__, default=None)


def _foreign_key_targets(node: Json) -> list[str]:
    holders = (node, *(node.get("columns") or {}).values())
    return [rule["to"] for holder in holders for rule in holder.get("constraints") or () if rule.get("to")]


def _only_constrains(node: Json, parent: Json, foreign_keys: list[str]) -> bool:
    """A foreign key makes dbt build its target first, though no data flows."""
    # The target is a `ref()` until the model is compiled, and a relation from then on.
    spellings = [f"'{parent['name']}'", f'"{parent["name"]}"', parent.get("relation_name")]

    def named_in(text: str) -> bool:
        return any(spelling and spelling in text for spelling in spellings)

    if not any(map(named_in, foreign_keys)):
        return False
    compiled = node.get("compiled_code") or ""
    return not named_in(node.get("raw_code") or "") and (spellings[-1] or "\0") not in compiled
