"""Maps every source's way of naming a dataset to one identity: a platform instance and a name.

An instance is spelled like an OpenLineage namespace: `postgres://db.example:5432`, `snowflake://org-account`,
`duckdb:///data/shop.duckdb`, `s3://bucket`, `bigquery`, `file`. Letter case in table names is settled at
ingest, by the platform's SQL dialect.
"""

import os
import re
from urllib.parse import unquote, urlsplit

from lineal.model.observation import DatasetRef

ASSETS = "asset"
"""The instance of things that go by their own name, such as dashboards."""
FILES = "file"

_SPELLINGS = {
    "postgresql": "postgres",
    "mariadb": "mysql",
    "sqlserver": "mssql",
    "tsql": "mssql",
    "unitycatalog": "databricks",
    "awsathena": "athena",
    "gcpbigquery": "bigquery",
    "google_cloud_platform": "bigquery",
    "s3a": "s3",
    "s3n": "s3",
    "gcs": "gs",
    "abfss": "abfs",
    "wasbs": "wasb",
    "local": FILES,
}
_DIALECTS = {
    "mssql": "tsql",
    "fabric": "tsql",
    "synapse": "tsql",
    **{
        name: name
        for name in (
            *("athena", "bigquery", "clickhouse", "databricks", "duckdb", "hive", "mysql", "oracle"),
            *("postgres", "presto", "redshift", "snowflake", "spark", "sqlite", "teradata", "trino"),
        )
    },
}
_DEFAULT_PORTS = {"postgres": 5432, "redshift": 5439, "mysql": 3306, "mssql": 1433, "oracle": 1521}
_EMBEDDED = ("duckdb", "sqlite")
_LOOPBACK = ("", "127.0.0.1", "::1")
_REDSHIFT_HOST = re.compile(r"([^.]+)\.[^.]+\.([^.]+)\.redshift(?:-serverless)?\.amazonaws\.com(?:\.cn)?")
_PROVISIONAL = "://?"


def platform_named(spelling: str) -> str:
    """The platform meant by a URL scheme, a connection type or a dbt adapter's name."""
    name = spelling.lower().partition("+")[0]
    return _SPELLINGS.get(name, name)


def platform_of(instance: str) -> str:
    return instance.partition("://")[0]


def dialect_of(instance: str) -> str | None:
    """The name of the instance's SQL dialect in sqlglot, or None if it has no known one."""
    return _DIALECTS.get(platform_of(instance))


def server_instance(platform: str, host: str | None = None, port: int | str | None = None) -> str:
    """The instance at a host. For Snowflake the host is the account, with or without its domain."""
    platform = platform_named(platform)
    host = (host or "").lower().rstrip(".")
    if platform == "bigquery":
        return platform
    if platform == "snowflake":
        account = host.removesuffix(".snowflakecomputing.com").removesuffix(".privatelink")
        return f"snowflake://{account.replace('_', '-')}"
    if platform == "databricks":
        return f"databricks://{host.removeprefix('https://').rstrip('/')}"
    if cluster := _REDSHIFT_HOST.fullmatch(host):
        platform, host = "redshift", ".".join(cluster.groups())
    # A Unix socket's folder reaches the same server as the loopback address.
    if host in _LOOPBACK or host.startswith("/"):
        host = "localhost"
    if ":" in host:
        host = f"[{host}]"
    port = port or _DEFAULT_PORTS.get(platform)
    return f"{platform}://{host}:{port}" if port else f"{platform}://{host}"


def embedded_instance(platform: str, path: str) -> str:
    """The instance of a DuckDB or SQLite file. A relative path starts at the working directory."""
    if path.startswith(("md:", "motherduck:")):
        return f"{platform}://motherduck"
    if not path or path.startswith(":memory:"):
        return f"{platform}://memory"
    return f"{platform}://{os.path.realpath(os.path.expanduser(path))}"


def provisional_instance(platform: str) -> str:
    """Stands in for a server that the source did not name."""
    platform = platform_named(platform)
    return platform if platform == "bigquery" else platform + _PROVISIONAL


def is_provisional(instance: str) -> bool:
    return instance.endswith(_PROVISIONAL)


def instance_from_url(url: str) -> str:
    """The instance of a database URL or an OpenLineage namespace. Credentials are left behind."""
    scheme, separator, rest = url.partition("://")
    platform = platform_named(scheme)
    if not separator:
        return platform if platform in ("bigquery", FILES) else url
    if is_provisional(url):
        return provisional_instance(platform)
    if platform in _EMBEDDED:
        path = rest.partition("?")[0]
        special = path in ("memory", "motherduck")
        return f"{platform}://{path}" if special else embedded_instance(platform, path)
    if platform in _DIALECTS:
        address = urlsplit(f"//{rest}")
        return server_instance(platform, address.hostname, address.port)
    return dataset_from_uri(url).instance


def table(instance: str, *parts: str | None, exact: bool = True) -> DatasetRef:
    """A table, from the parts of its name that the platform has. `exact=False` folds them like bare SQL."""
    given = tuple(part for part in parts if part)
    return DatasetRef(instance, given, None if exact else (False,) * len(given))


def asset(name: str) -> DatasetRef:
    return DatasetRef(ASSETS, (name,))


def dataset_from_uri(uri: str) -> DatasetRef:
    """The dataset behind an Airflow asset URI, an object storage URL or a file path.

    User names, passwords and query strings, which may hold signatures, are left behind.
    """
    # Airflow shortens `duckdb:///path` to `duckdb:/path`.
    scheme, separator, rest = re.sub(r"^(duckdb|sqlite):/(?!/)", r"\1:///", uri).partition("://")
    if not separator:
        is_path = uri.startswith(("/", "file:/"))
        return DatasetRef(FILES, (os.path.normpath(uri.removeprefix("file:")),)) if is_path else asset(uri)
    platform = platform_named(scheme)
    if platform == FILES:
        return DatasetRef(FILES, (os.path.normpath("/" + unquote(rest).partition("/")[2].lstrip("/")),))
    authority, _, path = rest.partition("?")[0].partition("/")
    if platform in _DIALECTS:
        return _table_from_uri(platform, authority, path) or asset(_without_user(platform, rest))
    # Azure puts the container where other stores put a user: the connection id, in Airflow's paths.
    keeps_user = platform in ("abfs", "wasb") and ":" not in authority and ".windows.net" in authority
    host = authority if keeps_user else authority.rpartition("@")[2]
    return DatasetRef(f"{platform}://{host.lower()}", (path.strip("/"),))


def dataset_from_openlineage(namespace: str, name: str) -> DatasetRef:
    instance = instance_from_url(namespace)
    if "://" not in instance and instance not in (ASSETS, FILES, "bigquery"):
        name = name.removeprefix(f"{namespace}.")
    if instance == FILES:
        return dataset_from_uri(name) if name.startswith(("/", "file:")) else DatasetRef(FILES, (name,))
    if dialect_of(instance):
        return table(instance, *name.split("."), exact=platform_of(instance) != "snowflake")
    return DatasetRef(instance, (name.strip("/"),))


def openlineage_name(name: str) -> tuple[str, str]:
    """The namespace and name of a dataset that is given in one piece: `warehouse.orders`, a URI or a path."""
    namespace, dot, rest = name.partition(".")
    if dot and rest and namespace and "/" not in name:
        return namespace, rest
    ref = dataset_from_uri(name)
    return ref.instance, ".".join(ref.parts) or "/"


def full_name(instance: str, parts: tuple[str, ...]) -> str:
    """The name that people see and type."""
    if dialect_of(instance) or instance in (ASSETS, FILES) or len(parts) > 1:
        return ".".join(parts)
    separator = "/" if "://" in instance else "."
    return f"{instance}{separator}{parts[0]}" if parts[0] else instance


def _table_from_uri(platform: str, authority: str, path: str) -> DatasetRef | None:
    if platform in _EMBEDDED:
        file = re.fullmatch(r"(.+\.(?:duckdb|ddb|db|sqlite3?))/(.+)", unquote(f"{authority}/{path}"))
        if not file:
            return None
        parts = re.split(r"[/.]", file[2])
        database = os.path.basename(file[1]).partition(".")[0]
        leading = [database, "main"] if platform == "duckdb" else ["main"]
        return table(embedded_instance(platform, file[1]), *leading[: len(leading) + 1 - len(parts)], *parts)
    # Where slashes give all three parts, a dot belongs to a name.
    separator = "/" if path.strip("/").count("/") == 2 else "[/.]"
    parts = [unquote(part) for part in re.split(separator, path) if part]
    if not parts:
        return None
    if platform == "bigquery":
        return table(platform, authority, *parts)
    try:
        instance = instance_from_url(f"{platform}://{authority}")
    except ValueError:
        return None
    return table(instance, *parts, exact=platform != "snowflake")


def _without_user(platform: str, rest: str) -> str:
    return f"{platform}://{rest.partition('?')[0].rpartition('@')[2]}"
