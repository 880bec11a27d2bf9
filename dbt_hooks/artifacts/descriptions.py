"""What people wrote about a node. Of `meta` only owners and privacy flags count: the rest may be secret."""

from collections.abc import Collection, Iterable, Iterator

from dbt_hooks.artifacts.files import Json, text_in
from dbt_hooks.artifacts.keys import Keys, bare_name
from dbt_hooks.artifacts.project import Project, config_of, is_semantic, materialization
from lineal.model.observation import Column, ColumnNote, Description

_OWNER_KEYS = ("owner", "owners")
_VIEWS = ("view", "materialized_view", "external")
_PRIVACY_FLAGS = ("pii", "phi", "pci", "sensitive")


class Describer:
    def __init__(self, project: Project, keys: Keys, variable_values: Collection[str]) -> None:
        self.keys = keys
        self._groups = project.groups
        self._variable_values = variable_values

    def describe(self, node: Json) -> Description:
        return Description(
            type=_type(node),
            text=(node.get("description") or "").strip() or None,
            owners=self.owners(node),
            tags=_tags(node),
            columns=column_notes(
                {"name": name} | column for name, column in (node.get("columns") or {}).items()
            ),
            url=text_in(node, "url"),
            properties=_properties(node),
            primary_key=self.keys.primary(node),
            foreign_keys=self.keys.foreign(node),
            contract=_contract(node),
        )

    def owners(self, node: Json) -> list[str]:
        config = config_of(node)
        meta = (node.get("source_meta") or {}) | _meta(node)
        as_written = (node.get("unrendered_config") or {}).get("meta") or {}
        given = [node.get("owner")]
        for key in _OWNER_KEYS:
            if key in meta and "{{" not in str(
                as_written.get(key) if isinstance(as_written, dict) else as_written
            ):
                given.append(meta[key])
        if group := self._groups.get(node.get("group") or config.get("group")):
            given.append(group.get("owner"))
        names = dict.fromkeys(_people(given)) if any(given) else ()
        return [name for name in names if name not in self._variable_values]


def merged(first: Description, second: Description) -> Description:
    """One description for a table that dbt knows twice, such as a seed that is also a source."""
    return Description(
        type=first.type or second.type,
        text=first.text or second.text,
        owners=list(dict.fromkeys(first.owners + second.owners)),
        tags=sorted({*first.tags, *second.tags}),
        columns=list({note.name: note for note in second.columns + first.columns}.values()),
        properties=second.properties | first.properties,
        primary_key=first.primary_key or second.primary_key,
        foreign_keys=first.foreign_keys
        + [key for key in second.foreign_keys if key not in first.foreign_keys],
        contract=first.contract,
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
    if is_semantic(node):
        return str(node["resource_type"])
    return "view" if materialization(node) in _VIEWS else "table"


def _tags(entry: Json) -> list[str]:
    tags: set[str] = set()
    for given in (entry.get("tags"), config_of(entry).get("tags")):
        if given:
            tags.update([given] if isinstance(given, str) else map(str, given))
    return sorted(tags)


def _meta(entry: Json) -> Json:
    return {**(entry.get("meta") or {}), **(config_of(entry).get("meta") or {})}


def _privacy_tags(column: Json) -> Iterator[str]:
    """`pii: true`, `contains_pii: yes` and `pii: email` all give the tag `pii`."""
    for key, value in _meta(column).items():
        flag = key.lower().removeprefix("contains_").removeprefix("is_").removeprefix("has_")
        if flag in _PRIVACY_FLAGS and value and str(value).lower() not in ("false", "no", "none", "0"):
            yield flag


def column_notes(columns: Iterable[Json]) -> list[ColumnNote]:
    notes = []
    for column in columns:
        text, tags = (column.get("description") or "").strip(), {*_tags(column), *_privacy_tags(column)}
        if text or tags:
            notes.append(ColumnNote(bare_name(column["name"]), text or None, sorted(tags)))
    return notes


def _has_contract(node: Json) -> bool:
    return bool((config_of(node).get("contract") or {}).get("enforced"))


def _contract(node: Json) -> list[Column]:
    columns = (node.get("columns") or {}) if _has_contract(node) else {}
    return [Column(bare_name(name), text_in(column, "data_type")) for name, column in columns.items()]


def _properties(node: Json) -> dict[str, str]:
    config = config_of(node)
    facts = {
        "materialization": materialization(node),
        "strategy": config.get("incremental_strategy") or config.get("strategy"),
        "version": node.get("version"),
        "group": node.get("group") or config.get("group"),
        "contract": "enforced" if _has_contract(node) else None,
        "loader": node.get("loader"),
        "maturity": node.get("maturity"),
    }
    return {name: str(value) for name, value in facts.items() if value not in (None, "")}
