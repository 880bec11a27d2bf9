"""What columns mean."""

from lineal.model.results import Result


class Entry(Result):
    """A column, or with no `column` a dataset."""

    id: str
    dataset_id: str
    dataset: str
    column: str | None
    type: str | None
    description: str | None
    inherited_from: str | None
    """The full name of the column upstream at which the description was written."""
    tags: list[str]
    terms: list[str]


class GlossaryTerm(Result):
    name: str
    definition: str


class Dictionary(Result):
    entries: list[Entry]
    terms: list[GlossaryTerm]
    truncated: bool


class Meaning(Result):
    """Columns of one name that come from the same place."""

    origins: list[str]
    columns: list[str]


class Namesakes(Result):
    name: str
    meanings: list[Meaning]


class TypedSource(Result):
    column: str
    type: str


class TypeConflict(Result):
    column: str
    sources: list[TypedSource]


class Conflicts(Result):
    namesakes: list[Namesakes]
    types: list[TypeConflict]
