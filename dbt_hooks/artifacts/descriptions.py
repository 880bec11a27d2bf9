"""What people wrote about a node. Of `meta`, only owners are taken: the rest may hold anything."""

from collections.abc import Collection, Iterator

from dbt_hooks.artifacts.files import Json, text_in
from dbt_hooks.artifacts.project import Project, config_of, materialization
from lineal.model.observation import ColumnNote, Description

_OWNER_KEYS = ("owner", "owners")
_VIEWS = ("view", "materialized_view", "external")


class Describer:
    def __init__(self, project: Project, variable_values: Collection[str]) -> None:
        self._groups = project.groups
        self._variable_values = variable_values

    def describe(self, node: Json) -> Description:
        return Description(
            type=_type(node),
            text=(node.get("description") or "").strip() or None,
            owners=self.owners(node),
            tags=_tags(node),
            columns=list(_column_notes(node)),
            url=text_in(node, "url"),
            properties=_properties(node),
        )

    def owners(self, node: Json) -> list[str]:
        config = config_of(node)
        meta = {**(node.get("source_meta") or {}), **(node.get("meta") or {}), **(config.get("meta") or {})}
        as_written = (node.get("unrendered_config") or {}).get("meta") or {}
        given = [node.get("owner")]
        for key in _OWNER_KEYS:
            if key in meta and "{{" not in str(
                as_written.get(key) if isinstance(as_written, dict) else as_written
            ):
                given.append(meta[key])
        if group := self._groups.get(node.get("group") or config.get("group")):
            given.append(group.get("owner"))
        return [name for name in dict.fromkeys(_people(given)) if name not in self._variable_values]


def merged(first: Description, second: Description) -> Description:
    """One description for a table that dbt knows twice, such as a seed that is also a source."""
    return Description(
        type=first.type or second.type,
        text=first.text or second.text,
        owners=list(dict.fromkeys(first.owners + second.owners)),
        tags=sorted({*first.tags, *second.tags}),
        columns=list({note.name: note for note in second.columns + first.columns}.values()),
        properties=second.properties | first.properties,
    )


def _people(owner: object) -> Iterator[str]:
    if isinstance(owner, str) and owner.strip():
        yield owner.strip()
    elif isinstance(owner, dict):
        yield from _people(owner.get("email") or owner.get("name"))
    elif isinstance(owner, list):
        for each in owner:
            yield from _people(each)


def _type(node: Json) -> str | None:
    if node["resource_type"] == "exposure":
        return "ml_model" if node.get("type") == "ml" else text_in(node, "type")
    if node["resource_type"] == "source":
        return None
    return "view" if materialization(node) in _VIEWS else "table"


def _tags(entry: Json) -> list[str]:
    tags: set[str] = set()
    for given in (entry.get("tags"), config_of(entry).get("tags")):
        if given:
            tags.update([given] if isinstance(given, str) else map(str, given))
    return sorted(tags)


def _column_notes(node: Json) -> Iterator[ColumnNote]:
    for name, column in (node.get("columns") or {}).items():
        text, tags = (column.get("description") or "").strip(), _tags(column)
        if text or tags:
            yield ColumnNote((column.get("name") or name).strip('"`'), text or None, tags)


def _properties(node: Json) -> dict[str, str]:
    config = config_of(node)
    facts = {
        "materialization": materialization(node),
        "strategy": config.get("incremental_strategy") or config.get("strategy"),
        "version": node.get("version"),
        "group": node.get("group") or config.get("group"),
        "contract": "enforced" if (config.get("contract") or {}).get("enforced") else None,
        "loader": node.get("loader"),
        "maturity": node.get("maturity"),
    }
    return {name: str(value) for name, value in facts.items() if value not in (None, "")}
