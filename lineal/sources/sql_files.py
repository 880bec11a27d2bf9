"""Reads a folder of SQL scripts as jobs, one for each file."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from hashlib import sha256
from pathlib import Path
from time import time
from urllib.parse import unquote, urlsplit

from lineal.errors import InputError
from lineal.files import read_text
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
from lineal.model.scan import Scan, ScanRequest
from lineal.sources.sql_tables import declared_tables
from lineal.sql.names import normalise_table
from lineal.sql.result import Session, TableName
from lineal.sql.script import resolve_script

_DEFAULT_SCHEMAS = {
    **dict.fromkeys(("postgres", "redshift", "snowflake"), "public"),
    **dict.fromkeys(("duckdb", "sqlite"), "main"),
    "databricks": "default",
    "mssql": "dbo",
}
_WITHOUT_DATABASES = ("clickhouse", "hive", "mysql", "oracle", "teradata")
_EXAMPLE = "postgres://db.example:5432/shop"


def files_under(path: Path, suffix: str) -> Iterator[Path]:
    """Leaves out hidden folders and virtual environments."""
    if path.is_file() and path.suffix.lower() == suffix:
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        if "pyvenv.cfg" in names:
            folders.clear()
        for name in sorted(names):
            if name.lower().endswith(suffix) and not name.startswith("."):
                yield Path(folder, name)


def scan_sql_files(request: ScanRequest) -> Scan | None:
    files = list(files_under(request.path, ".sql"))
    if not files:
        return None
    instance, database, search_path = _session(request)
    root = request.path if request.path.is_dir() else request.path.parent
    scripts = {
        file.relative_to(root).as_posix(): Statement(read_text(file), instance, database, search_path)
        for file in files
    }
    jobs = [_job(key, scripts[key]) for key in _in_dependency_order(scripts)]
    # Named by the folder alone, so that naming its server later moves the lineage and does not copy it.
    scope = Scope(f"sql:{request.name}", request.path.name, members=sorted(scripts))
    notes = []
    if identity.is_provisional(instance):
        notes.append(f"The tables go under {instance}. Name their server with --instance to join the graph.")
    tables = declared_tables((scripts[key] for key in sorted(scripts, key=_numbered)), instance)
    # Only a report that describes something retires earlier descriptions. This one is never stored.
    tables.append(DatasetReport(identity.asset(scope.key), description=Description(), candidate=True))
    return Scan([Observation("sql", time(), scope, jobs, tables)], notes=notes)


def _numbered(name: str) -> str:
    """Sorts V2 before V10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def _session(request: ScanRequest) -> tuple[str, str | None, list[str]]:
    instance, database = _location(request)
    if (
        not (dialect := identity.dialect_of(instance))
        or instance.partition("://")[0] == instance != "bigquery"
    ):
        # The URL is never echoed, as it may hold a password.
        raise InputError(
            f"The SQL in {request.path} needs a known database. "
            f"Give --instance {_EXAMPLE}, or at least --dialect postgres."
        )
    platform = identity.platform_of(instance)
    if request.dialect and identity.dialect_of(identity.platform_named(request.dialect)) != dialect:
        raise InputError(f"--dialect {request.dialect} does not fit a {platform} --instance. Leave it out.")
    schema = _DEFAULT_SCHEMAS.get(platform)
    if platform in _WITHOUT_DATABASES:
        database, schema = None, database
    schemas = request.search_path or ([schema] if schema else [])
    names = [database or "", *schemas]
    database, *search_path = normalise_table(names, [False] * len(names), dialect)
    return instance, database or None, search_path


def _location(request: ScanRequest) -> tuple[str, str | None]:
    if not request.instance:
        return identity.provisional_instance(request.dialect or ""), request.database
    try:
        instance = identity.instance_from_url(request.instance)
        path = unquote(urlsplit(request.instance).path)
    except ValueError:
        raise InputError(
            f"--instance has a host or port that cannot be read. Write it like {_EXAMPLE}."
        ) from None
    implied = {"duckdb": Path(instance).name.partition(".")[0], "sqlite": ""}
    return instance, request.database or implied.get(
        identity.platform_of(instance), path.strip("/").split("/")[0]
    )


def _job(key: str, script: Statement) -> JobReport:
    digest = sha256(repr(script).encode()).hexdigest()[:32]
    code = Code(digest, "sql", script.sql, key)
    return JobReport(key, key, "script", code=code, lineage=Lineage("complete", [script]))


def _in_dependency_order(scripts: dict[str, Statement]) -> list[str]:
    """A table's makers come before its readers, so that a `select *` finds its columns."""
    makers: dict[TableName, list[str]] = defaultdict(list)
    used: dict[str, set[TableName]] = defaultdict(set)
    for key, script in scripts.items():
        dialect = identity.dialect_of(script.instance) or ""
        session = Session(dialect, lambda _: None, script.database, tuple(script.search_path))
        for effect in resolve_script(script.sql, session).effects:
            used[key] |= effect.inputs
            if effect.target and effect.action == "create":
                makers[effect.target].append(key)
            elif effect.target:
                used[key].add(effect.target)
    sorter = TopologicalSorter(
        {key: {maker for table in used[key] for maker in makers[table]} - {key} for key in scripts}
    )
    # What a cycle holds up follows by name.
    with suppress(CycleError):
        sorter.prepare()
    ordered: list[str] = []
    while ready := sorted(sorter.get_ready()):
        ordered += ready
        sorter.done(*ready)
    return list(dict.fromkeys([*ordered, *scripts]))
