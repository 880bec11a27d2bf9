"""Understands the names, connections and frames that callers of the Python API hold."""

import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from lineal.errors import InputError
from lineal.model import identity
from lineal.model.observation import Column, DatasetRef
from lineal.sources import embedded

_FILE_NAME = re.compile(
    r".*(?:/.*|\.(?:csv|tsv|jsonl?|ndjson|parquet|avro|orc|xlsx?|feather|pkl|txt|gz|zip))", re.I
)
_DEFAULT_SCHEMAS = {"postgres": "public", "redshift": "public", "mssql": "dbo"}
_TWO_PART_NAMES = ("mysql", "hive", "clickhouse")


def dataset_named(name: str | os.PathLike[str], database: object) -> DatasetRef:
    text = str(name) if "://" in str(name) else os.fspath(name)
    if database is not None:
        return _table(text, database)
    if "://" in text:
        return identity.dataset_from_uri(text)
    if not isinstance(name, str) or _FILE_NAME.fullmatch(text):
        return identity.dataset_from_uri(os.path.abspath(os.path.expanduser(text)))
    return identity.dataset_from_openlineage(*identity.openlineage_name(text))


def columns_of(frame: Any) -> list[Column]:
    """Of a pandas, Polars or Arrow frame or schema, a mapping of names to types, or a list of names."""
    # By the type, since pandas gives its columns as attributes.
    if hasattr(type(frame), "collect_schema"):
        frame = frame.collect_schema()
    elif hasattr(type(frame), "dtypes") and hasattr(type(frame), "columns"):
        frame = dict(frame.dtypes)
    elif hasattr(type(frame), "schema"):
        frame = frame.schema
    if hasattr(type(frame), "types") and hasattr(type(frame), "names"):
        frame = dict(zip(frame.names, frame.types, strict=True))
    if hasattr(frame, "items"):
        return [Column(str(name), _type_name(kind)) for name, kind in frame.items()]
    if isinstance(frame, str) or not isinstance(frame, Iterable):
        raise InputError("`schema` must be a DataFrame, a mapping of names to types, or a list of names")
    return [Column(str(name)) for name in frame]


def column_named(spelling: str, read: Iterable[DatasetRef]) -> tuple[DatasetRef, str]:
    """`TABLE.COLUMN`, where TABLE is any ending of the name of a dataset that was read."""
    names = {ref: identity.full_name(ref.instance, ref.parts).lower() for ref in read}
    for dot in reversed([found.start() for found in re.finditer(r"\.", spelling)]):
        ending = re.compile(rf"(?:^|[./]){re.escape(spelling[:dot].lower())}$")
        matches = [ref for ref, name in names.items() if ending.search(name)] or [
            ref for ref, name in names.items() if "/" in name and ending.search(os.path.splitext(name)[0])
        ]
        if len(matches) == 1:
            return matches[0], spelling[dot + 1 :]
    if len(names) == 1 and "." not in spelling:
        return next(iter(names)), spelling
    raise InputError(
        f"{spelling!r} is no column of exactly one dataset that the job read; write TABLE.COLUMN"
    )


def _type_name(kind: object) -> str | None:
    if kind is None:
        return None
    # The parameters of an enum are values from the rows.
    return (
        kind.__name__ if isinstance(kind, type) else re.sub(r"(?s)^(Enum|Categorical)\(.*", r"\1", str(kind))
    )


def _table(name: str, database: Any) -> DatasetRef:
    """`database` is a URL, or a SQLAlchemy engine or connection."""
    url = getattr(getattr(database, "engine", database), "url", database)
    platform = identity.platform_named(str(url).partition("://")[0])
    if platform in embedded.PLATFORMS:
        path = embedded.file_in(url) if isinstance(url, str) else url.database or ""
        instance = identity.embedded_instance(platform, path)
        return embedded.completed(identity.table(instance, *name.split(".")))
    instance = identity.instance_from_url(str(url))
    if not identity.dialect_of(instance):
        raise InputError("`database` must be a SQL database's URL or a SQLAlchemy engine")
    address = urlsplit(str(url))
    leading = [unquote(part) for part in address.path.split("/") if part]
    if platform == "bigquery" and address.hostname:
        leading.insert(0, address.hostname)
    if platform in _DEFAULT_SCHEMAS and leading:
        leading = [*leading[:1], _DEFAULT_SCHEMAS[platform]]
    parts = name.split(".")
    missing = max((2 if platform in _TWO_PART_NAMES else 3) - len(parts), 0)
    return identity.table(instance, *leading[:missing], *parts, exact=platform not in ("snowflake", "oracle"))
