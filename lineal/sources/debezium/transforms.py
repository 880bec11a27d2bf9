"""What a connector's single message transforms do to topics and columns."""

import re

from lineal.model.flows import Rename, Replication
from lineal.sources.debezium.configs import Config, UnsupportedError

_ROUTERS = {"RegexRouter": "", "ByLogicalTableRouter": "topic.", "ToLogicalTopicRouter": "topic."}
"""With the prefix of their `regex` and `replacement` settings."""
_KEEP_COLUMNS = {
    *("Cast", "DropHeaders", "ExtractNewRecordState", "Filter", "InsertField", "InsertHeader", "OpenLineage"),
    *("PartitionRouting", "SetSchemaMetadata", "TimestampConverter", "TimezoneConverter", "ValueToKey"),
}
_UNKNOWN_ROUTERS = re.compile(r"Router$|ExtractTopic")


def apply_transforms(config: Config, rule: Replication) -> None:
    for alias in config.items("transforms"):
        start = f"transforms.{alias}."
        kind, _, part = config.required(f"{start}type").rpartition(".")[2].partition("$")
        if kind in _ROUTERS:
            route = config.rename(f"{start}{_ROUTERS[kind]}regex", f"{start}{_ROUTERS[kind]}replacement")
            rule.renames.append(Rename(_condition(config, start) + route.pattern, route.replacement))
        elif kind == "EventRouter":
            topic = config.get(f"{start}route.topic.replacement") or "outbox.event.${routedByValue}"
            rule.renames.append(renamed_to(topic.replace("${routedByValue}", "*")))
            rule.gap = "an outbox's payload"
        elif _UNKNOWN_ROUTERS.search(kind):
            raise UnsupportedError(f"its transform {alias} picks topics record by record")
        elif kind not in _KEEP_COLUMNS and part != "Key":
            rule.gap = rule.gap or f"changed by the transform {kind}"


def renamed_to(name: str, parts: dict[str, str] | None = None, pattern: str = ".+") -> Rename:
    """Gives every name this one, in which each key of `parts` stands for a group of the pattern."""
    template = name.replace("\\", "\\\\")
    for placeholder, group in (parts or {}).items():
        template = template.replace(placeholder, rf"\g<{group}>")
    return Rename(rf"\A{pattern}\Z", template)


def _condition(config: Config, start: str) -> str:
    """The transform's predicate, as a look ahead."""
    if not (predicate := config.get(f"{start}predicate")):
        return ""
    if not config.required(f"predicates.{predicate}.type").endswith("TopicNameMatches"):
        raise UnsupportedError(f"its predicate {predicate} picks topics record by record")
    key = f"predicates.{predicate}.pattern"
    # Its groups must not take the numbers of the router's.
    pattern = re.sub(r"(?<!\\)\((?!\?)", "(?:", config.pattern(key, config.required(key)))
    return rf"\A(?{'!' if config.get(f'{start}negate').lower() == 'true' else '='}(?:{pattern})\Z)"
