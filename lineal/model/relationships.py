"""Tables and the keys between them. Keys are not data flow."""

from lineal.model.results import Result


class EntityColumn(Result):
    name: str
    type: str | None
    primary: bool
    foreign: bool


class Entity(Result):
    id: str
    name: str
    label: str
    type: str
    columns: list[EntityColumn]


class Relationship(Result):
    """`columns` of `dataset` refer to `target_columns` of `target`."""

    dataset: str
    dataset_id: str
    columns: list[str]
    target: str
    target_id: str
    target_columns: list[str]
    one_to_one: bool
    """The referring columns are their table's primary key."""


class Relationships(Result):
    entities: list[Entity]
    relationships: list[Relationship]
    mermaid: str
    """The same as an `erDiagram`."""
