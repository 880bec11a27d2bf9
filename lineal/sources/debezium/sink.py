"""A JDBC sink connector, Debezium's or Confluent's: from topics to tables."""

import re

from lineal.model import identity
from lineal.model.flows import Rename, Replication, Selection
from lineal.sources.debezium.configs import Config, UnsupportedError
from lineal.sources.debezium.transforms import apply_transforms, renamed_to

_URL = re.compile(
    r"jdbc:(?P<platform>\w+)://(?:[^/?;]*@)?(?P<host>[\w.-]+)(?::(?P<port>\d+))?(?:,[^/?;]*)?"
    r"(?:/(?P<database>[\w.$-]*))?(?P<options>[?;].*)?"
)
_DEFAULT_SCHEMAS = {
    "postgres": "public",
    "redshift": "public",
    "mssql": "dbo",
    "snowflake": "PUBLIC",
    "mysql": None,
}
_TOPIC_PARTS = {"${topic}": "0", "${source.schema}": "1", "${source.table}": "2"}


def sink(config: Config, kafka: str, instance: str | None) -> Replication:
    own_instance, parts = _destination(config)
    rule = Replication(kafka, instance or own_instance, target_parts=parts, named=config.items("topics"))
    topics = [*map(re.escape, rule.named)] or [
        config.pattern("topics.regex", config.required("topics.regex"))
    ]
    rule.datasets = Selection([f"(?-i:{topic})" for topic in topics])
    kept = config.items("field.include.list", "fields.whitelist")
    keys = config.items("primary.key.fields", "pk.fields") if kept else []
    rule.columns = Selection([*map(_field, kept + keys)], [*map(_field, config.items("field.exclude.list"))])
    apply_transforms(config, rule)
    name = config.get("collection.name.format", "table.name.format") or "${topic}"
    if "${" in re.sub("|".join(map(re.escape, _TOPIC_PARTS)), "", name):
        raise UnsupportedError("it names tables record by record")
    if config.required("connector.class").startswith("io.debezium."):
        rule.exact_target = config.get("quote.identifiers").lower() == "true"
        if "${topic}" in name:
            rule.renames.append(Rename(r"\.", "_"))
    else:
        rule.exact_target = config.get("quote.sql.identifiers").lower() != "never"
    rule.renames.append(renamed_to(name, _TOPIC_PARTS, r"(?:(?:.*\.)?([^.]+)\.)?([^.]+)"))
    return rule


def _destination(config: Config) -> tuple[str, list[str]]:
    # A placeholder may stand for the password in it.
    url = _URL.fullmatch(config.values.get("connection.url", "")) or _URL.fullmatch(
        config.required("connection.url")
    )
    platform = identity.platform_named(url["platform"]) if url else None
    if not url or platform not in _DEFAULT_SCHEMAS:
        raise UnsupportedError(f"its `connection.url` is not a JDBC URL of {', '.join(_DEFAULT_SCHEMAS)}")
    options = {key.lower(): value for key, value in re.findall(r"[?;&](\w+)=([\w$-]+)", url["options"] or "")}
    database = url["database"] or options.get("databasename") or options.get("database") or options.get("db")
    if not database:
        raise config.fault("`connection.url` names no database. Add it.")
    schema = options.get("currentschema") or options.get("schema") or _DEFAULT_SCHEMAS[platform]
    parts = [part.upper() if platform == "snowflake" else part for part in (database, schema) if part]
    return identity.server_instance(platform, url["host"], url["port"]), parts


def _field(item: str) -> str:
    """`FIELD` or `TOPIC:FIELD`, as a pattern of `TOPIC.FIELD`."""
    topic, _, name = item.rpartition(":")
    return rf"{re.escape(topic) or '.*'}\.{re.escape(name)}"
