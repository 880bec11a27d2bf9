"""Versions each node's code, so that an edit shows and a rendered value does not."""

import hashlib
import json
import re
from functools import cache

from dbt_hooks.artifacts.files import Json, text_in
from dbt_hooks.artifacts.macros import Macros
from dbt_hooks.artifacts.project import Project, is_relation
from lineal.model.observation import Code

_OUTPUT_CONFIG = frozenset(
    {
        *("alias", "batch_size", "check_cols", "column_types", "database", "delimiter", "event_time"),
        *("hard_deletes", "incremental_predicates", "incremental_strategy", "invalidate_hard_deletes"),
        *(
            "latest_version_pointer",
            "location",
            "materialized",
            "merge_exclude_columns",
            "merge_update_columns",
            "on_schema_change",
        ),
        *("schema", "snapshot_meta_column_names", "sql_header", "strategy", "target_database"),
        *("target_schema", "unique_key", "updated_at", "where"),
    }
)


class CodeVersions:
    def __init__(self, project: Project, macros: Macros) -> None:
        self._macros = macros
        self._project = project
        self._digests: dict[str, str] = {}
        self._macro_digest = cache(lambda key: _hash([text]) if (text := macros.text_from(key)) else "")
        # Inlined nodes go first and in order, so that a long chain of them needs no recursion.
        for key in project.order:
            if _is_inlined(project.nodes[key]):
                self._digests[key] = self._digest(project.nodes[key])

    def code(self, node: Json) -> Code:
        kind, text = node["resource_type"], node.get("raw_code") or None
        language = text_in(node, "language") or ("csv" if kind == "seed" else "sql" if text else "yaml")
        path = text_in(node, "original_file_path")
        return Code(self._digest(node), language, text, path, shown_as_written=True)

    def _digest(self, node: Json) -> str:
        text = (node.get("raw_code") or "").replace("\r\n", "\n")
        parents = self._project.parents(node)
        parts = [text, *sorted(self._digests[key] for key in parents if key in self._digests)]
        parts += filter(None, map(self._macro_digest, self._macros.called_by(node)))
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
            parts += sorted({*parents, *self._project.inputs(node["unique_id"])})
        return _hash(parts)


def _is_inlined(node: Json) -> bool:
    return node["resource_type"] in ("model", "function") and not is_relation(node)


def _hash(parts: list[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]
