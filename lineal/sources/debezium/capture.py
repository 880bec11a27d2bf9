"""A Debezium source connector: from tables to topics."""

import re
from collections.abc import Iterator

from lineal.model import identity
from lineal.model.flows import Rename, Replication
from lineal.sources.debezium.configs import Config
from lineal.sources.debezium.transforms import apply_transforms, renamed_to

PLATFORMS = {
    f"io.debezium.connector.{name}Connector": platform
    for name, platform in {
        "postgresql.Postgres": "postgres",
        "mysql.MySql": "mysql",
        "mariadb.MariaDb": "mysql",
        "sqlserver.SqlServer": "mssql",
        "oracle.Oracle": "oracle",
    }.items()
}
_ONE_TABLE = re.compile(r"\^?([\w-]+)\\?\.([\w-]+)\$?")


def captures(config: Config, kafka: str, instance: str | None) -> Iterator[Replication]:
    """One for each database, where a connector reads several."""
    platform = PLATFORMS[config.required("connector.class")]
    instance = instance or identity.server_instance(
        platform, config.required("database.hostname"), config.get("database.port")
    )
    prefix = config.required("topic.prefix", "database.server.name")
    delimiter = config.get("topic.delimiter") or "."
    several = config.items("database.names")
    for database in several or [_database(config, platform)]:
        rule = Replication(instance, kafka, [database] if database else [])
        rule.schemas = config.selection("database" if platform == "mysql" else "schema")
        rule.datasets, rule.columns = config.selection("table"), config.selection("column")
        tables = filter(None, map(_ONE_TABLE.fullmatch, rule.datasets.include))
        rule.named = [".".join(table.groups()) for table in tables]
        rule.blanked = _masked(config, r"column\.mask\.with\.\d+\.chars")
        rule.hashed = _masked(config, r"column\.mask\.hash\..+")
        words = [prefix, *(rule.source_parts if several else []), "${schema}", "${table}"]
        rule.renames = [
            renamed_to(delimiter.join(words), {"${schema}": "1", "${table}": "2"}, r"([^.]+)\.(.+)"),
            Rename(r"[^A-Za-z0-9._-]", "_"),
        ]
        apply_transforms(config, rule)
        yield rule


def _database(config: Config, platform: str) -> str:
    # MySQL has no schemas, so its lists name the database themselves.
    return (
        "" if platform == "mysql" else config.get("database.pdb.name") or config.required("database.dbname")
    )


def _masked(config: Config, key_pattern: str) -> list[str]:
    """The key of a hash holds its salt, so a fault in its value is reported under another name."""
    masks = Config(config.path, config.name, {})
    masks.values["column.mask"] = ",".join(
        value for key, value in config.values.items() if re.fullmatch(key_pattern, key)
    )
    return masks.patterns("column.mask")
