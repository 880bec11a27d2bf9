"""What each kind of node reads and writes."""

import re
from dataclasses import replace
from pathlib import Path

from dbt_hooks.artifacts.files import Json, text_in
from dbt_hooks.artifacts.folder import Artifacts
from dbt_hooks.artifacts.macros import Macros
from dbt_hooks.artifacts.project import config_of, is_relation, is_semantic, materialization
from dbt_hooks.artifacts.results import Result
from dbt_hooks.artifacts.snapshots import with_history_columns
from dbt_hooks.artifacts.warehouse import Warehouse
from lineal.model import identity
from lineal.model.observation import DatasetRef, Evidence, Lineage, Statement
from lineal.model.reasons import NOT_COMPILED
from lineal.sources.bi.assets import asset_ref

# dbt leaves these databases' search path alone, so a bare name is not in the target's schema first.
_SESSION_SCHEMAS = {"postgres": "public", "redshift": "public", "duckdb": "main"}
_THIS = re.compile(r"\{\{-?\s*this\s*-?\}\}")


class LineageReader:
    def __init__(self, artifacts: Artifacts, warehouse: Warehouse, macros: Macros) -> None:
        self._project = project = artifacts.project
        self._invocation = artifacts.invocation
        self._warehouse = warehouse
        self._macros = macros
        self.datasets = {key: warehouse.dataset(n) for key, n in project.nodes.items() if is_relation(n)}
        self.semantic_assets = {
            key: asset_ref(project.name, node["resource_type"], node["name"])
            for key, node in project.nodes.items()
            if is_semantic(node)
        }
        # Snowflake's names are unquoted unless a project asks otherwise, and a session's are exact.
        quoted = (project.manifest.content["metadata"].get("quoting") or {}).get("schema")
        spell = str.upper if warehouse.platform == "snowflake" and not quoted else str
        self._database = spell(project.database) if project.database else None
        schemas = (_SESSION_SCHEMAS.get(warehouse.platform), project.schema)
        self._search_path = list(dict.fromkeys(spell(schema) for schema in schemas if schema))

    def of_build(self, node: Json, result: Result | None) -> Lineage:
        """The lineage of a model, seed or snapshot."""
        target, by_products = self.datasets[node["unique_id"]], self.by_products(node)
        reason = _reason_for_no_sql(node)
        sql = None if reason else self._sql(node, result)
        evidence = self._evidence(result, known=bool(sql or reason))
        if not sql:
            outputs = [target, *by_products.values()]
            return Lineage(evidence, [], self.inputs(node), outputs, reason=reason or NOT_COMPILED)
        is_snapshot = node["resource_type"] == "snapshot"
        statement = self.statement(node, with_history_columns(node, sql) if is_snapshot else sql)
        statement.target = target
        statements = [statement]
        if file := by_products.get("file"):
            statements.append(replace(statement, target=file))
        if pointer := by_products.get("view"):
            copy = f"select * from {node['relation_name']}"
            statements.append(replace(statement, sql=copy, target=pointer, inputs=[target]))
        if is_snapshot or self._adds_to_existing(node, sql, result):
            statement.target_mode, statement.variant = "insert_by_name", "incremental"
        return Lineage(evidence, statements)

    def by_products(self, node: Json) -> dict[str, DatasetRef]:
        """By type: an external model's file, and the view that points to a model's latest version."""
        made = {}
        if file := self._warehouse.exported_file(node):
            made["file"] = file
        pointer = config_of(node).get("latest_version_pointer") or {}
        is_latest = node.get("version") is not None and str(node["version"]) == str(
            node.get("latest_version")
        )
        by_default = bool(self._invocation and self._invocation.points_to_latest_versions)
        if is_latest and _setting(pointer.get("enabled"), by_default):
            made["view"] = self._warehouse.dataset(node | {"alias": pointer.get("alias") or node["name"]})
        return made

    def of_test(self, node: Json, result: Result | None) -> Lineage:
        if sql := self._sql(node, result):
            return Lineage(self._evidence(result, known=True), [self.statement(node, sql)])
        return Lineage("intended", inputs=self.inputs(node), reason=NOT_COMPILED)

    def of_exposure(self, node: Json) -> Lineage:
        inputs = []
        for key in self._project.parents(node):
            named = self.datasets.get(key) or self.semantic_assets.get(key)
            inputs += [named] if named else self.inputs(self._project.nodes[key])
        return Lineage("complete", inputs=inputs, outputs=[exposure_asset(node)], reason="exposure")

    def inputs(self, node: Json) -> list[DatasetRef]:
        return [self.datasets[key] for key in self._project.inputs(node["unique_id"])]

    def _evidence(self, result: Result | None, known: bool) -> Evidence:
        if result:
            return result.evidence if known else "intended"
        return "complete" if known and not self._invocation else "intended"

    def statement(self, node: Json, sql: str) -> Statement:
        # A source's file may be reached through a link, which only this machine can follow.
        for key in self._project.inputs(node["unique_id"]):
            if location := self._warehouse.source_location(self._project.nodes[key]):
                whole = self._warehouse.absolute(location).replace("'", "''")
                sql = sql.replace(f"'{location}'", f"'{whole}'")
        inputs = self.inputs(node)
        return Statement(
            sql,
            self._warehouse.instance,
            self._database,
            self._search_path,
            self._warehouse.attached,
            inputs=inputs,
            variant="full",
            working_dir=self._warehouse.lasting_dir,
        )

    def _sql(self, node: Json, result: Result | None) -> str | None:
        compiled = text_in(node, "compiled_code")
        if not result:
            # A manifest that a program reuses between invocations still holds the SQL of earlier ones.
            return None if self._invocation else compiled
        if result.last_batch and not result.sql:
            return _batch_sql(self._project.manifest.path.parent, node, result.last_batch)
        return result.sql or compiled

    def _adds_to_existing(self, node: Json, sql: str, result: Result | None) -> bool:
        """dbt does not record which form of an incremental model ran. Without a sign, it added rows."""
        config = config_of(node)
        if materialization(node) != "incremental":
            return False
        if config.get("incremental_strategy") == "microbatch":
            return True
        if _setting(config.get("full_refresh"), bool(self._invocation and self._invocation.full_refresh)):
            return False
        if result and result.response_code.startswith(("SELECT", "CREATE")):
            return False
        if (node.get("relation_name") or "") in sql:
            return True
        # A model that can read itself, and did not, was built from nothing.
        texts = (node.get("raw_code") or "", *map(self._macros.text_from, self._macros.called_by(node)))
        return not any(map(_THIS.search, texts))


def exposure_asset(node: Json) -> DatasetRef:
    return identity.asset(text_in(node, "label") or node["name"])


def _reason_for_no_sql(node: Json) -> str | None:
    if node["resource_type"] == "seed":
        return "seed"
    language = node.get("language") or "sql"
    return None if language == "sql" else f"{language.capitalize()} model"


def _setting(of_node: bool | None, of_invocation: bool) -> bool:
    return of_invocation if of_node is None else of_node


def _batch_sql(target_dir: Path, node: Json, batch_start: str) -> str | None:
    """A microbatch model's SQL is only on disk, in a file per batch that is named after its start."""
    source = Path(node["original_file_path"])
    compiled = (target_dir / "compiled").resolve()
    folder = (compiled / str(node["package_name"]) / source.with_suffix("")).resolve()
    if not folder.is_relative_to(compiled):
        return None
    start = re.sub(r"\D", "", batch_start)
    for path in sorted(folder.glob("*.sql"), reverse=True):
        stamp = re.sub(r"\D", "", path.stem.removeprefix(source.stem))
        if stamp and start.startswith(stamp):
            return path.read_text(encoding="utf-8-sig")
    return None
