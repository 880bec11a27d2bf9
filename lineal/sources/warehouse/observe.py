"""Turns an inventory into one observation a schema, so that scanning some retires nothing in the others."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import blake2b

from lineal.errors import InputError
from lineal.model import identity
from lineal.model.observation import (
    Code,
    DatasetReport,
    Description,
    JobReport,
    Lineage,
    Observation,
    Scope,
    Statement,
)
from lineal.model.onlookers import WAREHOUSE
from lineal.sources.warehouse.database import quoted
from lineal.sources.warehouse.inventory import Inventory, Table

# What dbt makes on the way to a model, which a scan sees if dbt is running or was killed.
_DBT_LEFTOVER = re.compile(r"__dbt_(?:tmp|backup)", re.IGNORECASE)
_WHOLE_STATEMENT = re.compile(r"\s*(?:(?:--[^\n]*\n|/\*.*?\*/)\s*)*+create\b", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class SchemaFilter:
    """Names or patterns with `*`, in any letter case. With none included, all are."""

    included: Sequence[str] = ()
    excluded: Sequence[str] = ()

    def pick(self, schemas: Collection[str], instance: str) -> list[str]:
        if unmatched := [each for each in self.included if not any(_fits(name, each) for name in schemas)]:
            raise InputError(
                f"{instance} has no schema {unmatched[0]}. Its schemas are: {', '.join(sorted(schemas))}."
            )
        return [
            schema
            for schema in sorted(schemas)
            if any(_fits(schema, each) for each in self.included or ["*"])
            and not any(_fits(schema, each) for each in self.excluded)
        ]


def scope_of(inventory: Inventory, schema: str, members: list[str] | None = None) -> Scope:
    name = ".".join(filter(None, (inventory.database, schema)))
    return Scope(f"{WAREHOUSE}:{inventory.instance}:{name}", name, members=members)


def by_schema(inventory: Inventory, schemas: list[str]) -> dict[str, list[Table]]:
    tables = defaultdict(list)
    for table in inventory.tables:
        if not _DBT_LEFTOVER.search(table.ref.parts[-1]):
            tables[table.schema].append(table)
    return {schema: tables[schema] for schema in schemas}


def observe_schema(inventory: Inventory, schema: str, tables: list[Table], at: float) -> Observation:
    views = [_view_job(inventory, table) for table in tables if table.definition or _is_view(table)]
    reports = [DatasetReport(table.ref, table.columns, description=table.description) for table in tables]
    if not reports:
        # Only a report that describes something retires earlier descriptions. This one is never stored.
        reports = [DatasetReport(identity.asset(schema), description=Description(), candidate=True)]
    return Observation(WAREHOUSE, at, scope_of(inventory, schema, [job.key for job in views]), views, reports)


def _is_view(table: Table) -> bool:
    return table.description.type == "view"


def _view_job(inventory: Inventory, view: Table) -> JobReport:
    job = JobReport(view.ref.parts[-1], identity.full_name(view.ref.instance, view.ref.parts), "view")
    if not (sql := view.definition):
        job.lineage = Lineage("intended", outputs=[view.ref], reason="the login may not read its definition")
        return job
    if not _WHOLE_STATEMENT.match(sql):
        kind = "view" if _is_view(view) else "table"
        sql = f"create {kind} {quoted(inventory.instance, *view.ref.parts[-2:])} as\n{sql}"
    # DuckDB looks a bare name up in the view's own schema, and then in `main`.
    search_path = [view.schema, *(["main"] if inventory.instance.startswith("duckdb") else [])]
    job.code = Code(blake2b(sql.encode(), digest_size=16).hexdigest(), "sql", sql)
    job.lineage = Lineage("complete", [Statement(sql, inventory.instance, inventory.database, search_path)])
    return job


def _fits(schema: str, pattern: str) -> bool:
    return schema == pattern or fnmatchcase(schema.lower(), pattern.lower())
