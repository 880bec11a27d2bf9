"""Versions each node's code, so that an edit shows and a rendered value does not."""

import hashlib
import json
import re
from collections.abc import Iterator

from dbt_hooks.artifacts.files import Json
from dbt_hooks.artifacts.project import Project, is_relation
from lineal.model.observation import Code

_JINJA_START = re.compile(r"\{[{%]")
_CALL = re.compile(r"(?<!\w)(?:(\w++)\.)?(\w++)\s*+\(")
_OUTPUT_CONFIG = frozenset(
    {
        *("alias", "batch_size", "check_cols", "column_types", "database", "delimiter", "event_time"),
        *("hard_deletes", "incremental_predicates", "incremental_strategy", "invalidate_hard_deletes"),
        *("location", "materialized", "merge_exclude_columns", "merge_update_columns", "on_schema_change"),
        *("schema", "snapshot_meta_column_names", "sql_header", "strategy", "target_database"),
        *("target_schema", "unique_key", "updated_at", "where"),
    }
)


class CodeVersions:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._digests: dict[str, str] = {}
        self._macro_digests: dict[str, str] = {}
        # An upgrade of dbt is no edit of the project.
        self._builtin_packages = {"dbt", f"dbt_{project.adapter}", "dbt_postgres", "dbt_spark"}
        # Inlined nodes go first and in order, so that a long chain of them needs no recursion.
        for key in project.order:
            if _is_inlined(project.nodes[key]):
                self._digests[key] = self._digest(project.nodes[key])

    def code(self, node: Json) -> Code:
        kind, text = node["resource_type"], node.get("raw_code") or None
        language = node.get("language") or ("csv" if kind == "seed" else "sql" if text else "yaml")
        path = node.get("original_file_path")
        return Code(self._digest(node), language, text, path, shown_as_written=True)

    def _digest(self, node: Json) -> str:
        text = (node.get("raw_code") or "").replace("\r\n", "\n")
        parents = self._project.parents(node)
        parts = [text, *sorted(self._digests[key] for key in parents if key in self._digests)]
        parts += sorted({self._macro_digest(key) for key in self._macros_called(text, node)} - {""})
        # What `config()` sets is already in the text, and dbt records it as rendered.
        config = {
            name: value
            for name, value in (node.get("unrendered_config") or {}).items()
            if name in _OUTPUT_CONFIG and not (name in text and re.search(rf"\b{name}\s*=", text))
        }
        if config:
            parts.append(json.dumps(config, sort_keys=True))
        if not text:
            parts += [json.dumps(node.get("checksum"), sort_keys=True), node.get("label") or ""]
            parts += sorted(self._project.inputs(node["unique_id"]))
        return _hash(parts)

    def _macros_called(self, text: str, node: Json) -> Iterator[str]:
        # `depends_on.macros` will not do: it lists the calls made this time, which vary with the command
        # and with `is_incremental()`.
        for tag in _JINJA_START.split(text)[1:]:
            inside = tag[: max(tag.rfind("}}"), tag.rfind("%}"))] if "}" in tag else tag
            for namespace, name in _CALL.findall(inside):
                packages = [namespace] if namespace else [node["package_name"], self._project.name, "dbt"]
                for package in packages:
                    if (key := f"macro.{package}.{name}") in self._project.macros:
                        yield key
                        break

    def _macro_digest(self, root: str) -> str:
        if root not in self._macro_digests:
            macros, reached, waiting = self._project.macros, {root}, [root]
            while waiting:
                called = (macros[waiting.pop()].get("depends_on") or {}).get("macros") or ()
                fresh = {key for key in called if key in macros} - reached
                reached |= fresh
                waiting += fresh
            own = [key for key in sorted(reached) if key.split(".")[1] not in self._builtin_packages]
            texts = [(macros[key].get("macro_sql") or "").replace("\r\n", "\n") for key in own]
            self._macro_digests[root] = _hash(texts) if texts else ""
        return self._macro_digests[root]


def _is_inlined(node: Json) -> bool:
    return node["resource_type"] in ("model", "function") and not is_relation(node)


def _hash(parts: list[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]
