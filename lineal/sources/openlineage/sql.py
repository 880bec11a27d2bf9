"""The SQL of an event: whether to resolve it, in what session, and how to keep it without its literals."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b

from lineal.model import identity
from lineal.model.observation import Code, Statement
from lineal.sources.openlineage.events import Event
from lineal.sources.openlineage.merging import job_type
from lineal.sources.openlineage_datasets import DatasetFacts, facet
from lineal.sql.masking import mask_template

_ONE_QUERY = re.compile(r"[\s(]*(?:select|with)\b[^;]*[;\s]*", re.I)
_BARE_NAME = re.compile(
    r'\b(?:from|join|into|table|view|update|using|exists)\s+["`]?(\w+)\b(?!["`]?\.)', re.I
)
_VALUES = re.compile(r"[\s\d]+")
_STRICTEST_DIALECT = "spark"
"""It takes both kinds of quotes for strings."""


def sql_of(event: Event) -> str:
    if (facet(event["job"], "dbt_node").get("original_file_path") or "").endswith(".py"):
        return ""
    steps = [query for _, query in event.get("steps", {}).values()]
    return facet(event["job"], "sql").get("query") or "\n;\n".join(
        steps[:1] if job_type(event)[0] == "DBT" else steps
    )


def statement_of(event: Event, facts: DatasetFacts) -> Statement | None:
    """The SQL, where resolving it tells more than the event's own column lineage."""
    sql, integration = sql_of(event), job_type(event)[0]
    # Spark and Flink query temporary views, which are no tables. Airflow and dbt only parse the same text.
    if (
        not sql
        or integration in ("SPARK", "FLINK")
        or (facts.mappings and integration not in ("AIRFLOW", "DBT"))
    ):
        return None
    read, written = (
        [ref for ref in refs if identity.dialect_of(ref.instance)] for refs in (facts.inputs, facts.outputs)
    )
    instances = {ref.instance for ref in read or written}
    if len(instances) != 1:
        return None
    statement = Statement(sql, instances.pop(), inputs=facts.inputs)
    tables = [ref.parts for ref in (*written, *read) if ref.instance == statement.instance]
    if identity.platform_of(statement.instance) == "snowflake":
        tables = [tuple(map(str.upper, parts)) for parts in tables]
    # The event does not give the session, but the full names of its tables show it.
    names = {name.lower() for name in _BARE_NAME.findall(sql)} if integration != "DBT" else ()
    bare = [parts for parts in tables if parts[-1].lower() in names]
    if len({parts[:-1] for parts in bare}) > 1:
        return None
    databases = Counter(parts[-3] for parts in bare or tables if len(parts) > 2)
    statement.database = max(databases, key=databases.__getitem__, default=None)
    statement.search_path = list(bare[0][-2:-1]) if bare else []
    if len(facts.outputs) == 1 and _ONE_QUERY.fullmatch(_blanked(sql, dialect_of(event))):
        statement.target = facts.outputs[0]
        statement.target_mode = "create" if integration == "DBT" else "insert_by_name"
    return statement


def code_of(event: Event) -> Code | None:
    """The SQL comes rendered, so its values are left out of its version."""
    job, location = event["job"], facet(event["job"], "sourceCodeLocation")
    text = _blanked(sql, dialect_of(event)) if (sql := sql_of(event)) else None
    version = (
        facet(job, "sourceCode").get("sourceCode") or _VALUES.sub("", text or "") or location.get("version")
    )
    if not version:
        return None
    path = facet(job, "dbt_node").get("original_file_path") or location.get("path") or None
    return Code(blake2b(version.encode(), digest_size=8).hexdigest(), "sql" if text else "text", text, path)


def with_masked_sql(event: Event, mask: Callable[[str], str]) -> Event:
    job, dialect = event["job"], dialect_of(event)
    if given := facet(job, "sql"):
        query = mask_template(sql_of(event), dialect, mask) if given.get("query") else None
        job = job | {"facets": job["facets"] | {"sql": {**given, "query": query}}}
    steps = {
        key: [at, mask_template(sql, dialect, mask)] for key, (at, sql) in event.get("steps", {}).items()
    }
    return event | {"job": job, "steps": steps}


def dialect_of(event: Event) -> str:
    if job_type(event)[0] == "SPARK":
        return "spark"
    datasets = (each for side in ("inputs", "outputs") for each in event.get(side) or ())
    platforms = [facet(event["job"], "sql").get("dialect") or "", *(each["namespace"] for each in datasets)]
    dialects = (
        identity.dialect_of(identity.platform_named(identity.platform_of(each))) for each in platforms
    )
    return next(filter(None, dialects), _STRICTEST_DIALECT)


@lru_cache(maxsize=256)
def _blanked(sql: str, dialect: str) -> str:
    return mask_template(sql, dialect, lambda _: "***")
