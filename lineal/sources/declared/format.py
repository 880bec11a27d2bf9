"""What a declarations file may hold. The docstrings become the published JSON Schema's descriptions."""

import difflib
import re
from datetime import date
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasGenerator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    StringConstraints,
    model_validator,
)
from pydantic.alias_generators import to_camel

from lineal.model.flows import MANUAL

ASSET_TYPES = (
    *("api", "application", "dashboard", MANUAL, "ml_feature", "ml_model", "notebook", "report"),
    *("reverse_etl", "service", "spreadsheet"),
)
_SYNONYMS = {"owners": "owner", "depends_on": "inputs", "feeds": "outputs", "match": "name", "source": "from"}
_SYNONYMS |= {"target": "to", "handle": "github", "fields": "columns", "column": "columns"}
Item = TypeVar("Item")


def _spellings(name: str) -> AliasChoices:
    return AliasChoices(*dict.fromkeys([name, to_camel(name), _SYNONYMS.get(name, name)]))


class _OneOrMore:
    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        listed = handler(core)
        return {"anyOf": [listed, listed["items"]]}


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _asset_type(given: str) -> str:
    name = re.sub(r"[\s-]+", "_", given.lower())
    if name not in ASSET_TYPES and (near := difflib.get_close_matches(name, ASSET_TYPES, 1, cutoff=0.85)):
        raise ValueError(f"{given!r} looks mistyped. Did you mean {near[0]!r}?")
    if name in ("column", "restricted"):
        raise ValueError(f"an asset cannot be of this type. Use one like {', '.join(ASSET_TYPES)}.")
    return name


def _web_address(url: str) -> str:
    if not re.match(r"https?://", url, re.IGNORECASE):
        raise ValueError("it must start with https:// or http://.")
    return re.sub(r"(?<=://)[^/]*@", "", url, count=1)


Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000, pattern=r"^[^\x00]*$")]
Word = Annotated[Text, StringConstraints(min_length=1, max_length=1000)]
Some = Annotated[list[Item], BeforeValidator(_listed), _OneOrMore()]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        alias_generator=AliasGenerator(validation_alias=_spellings),
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        return (
            {key: value for key, value in given.items() if value is not None}
            if isinstance(given, dict)
            else given
        )

    @classmethod
    def accepted_keys(cls) -> dict[str, str]:
        """The field that each accepted key stands for."""
        return {str(key): name for name in cls.model_fields for key in _spellings(name).choices}


class Named(Section):
    """May be written as its name alone."""

    name: Word

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given


class AssetField(Named):
    """A tile, feature, parameter or other part of an asset."""

    description: Text | None = None
    tags: Some[Word] = []
    depends_on: Some[Word] = []
    """NAMEs of the columns that it is made from."""
    feeds: Some[Word] = []
    """NAMEs of the columns that it fills."""


class ManualStep(Section):
    """A spreadsheet or one-off script, declared as an exception."""

    name: Word
    owners: Some[Word] = []
    """Teams or addresses."""
    description: Text | None = None
    url: Annotated[Word, AfterValidator(_web_address)] | None = None
    tags: Some[Word] = []
    properties: dict[Word, Text] = {}
    """Short facts to show as they are."""
    depends_on: Some[Word] = []
    """NAMEs of the tables, columns, assets or fields that it reads."""
    feeds: Some[Word] = []
    """NAMEs of what it writes."""
    fields: list[AssetField] = []
    reason: Text | None = None
    """For a manual step: why it is not part of a pipeline."""
    reviewed: date | None = None
    """For a manual step: its last review. The next is due a week later."""
    review_by: date | None = None
    """For a manual step: when its next review is due."""

    @property
    def kind(self) -> str:
        return MANUAL

    @model_validator(mode="after")
    def _is_accounted_for(self) -> Self:
        if self.kind == MANUAL and not (self.owners and self.reason):
            raise ValueError("a manual step needs an `owner` and a `reason`.")
        if self.kind != MANUAL and (self.reason or self.reviewed or self.review_by):
            raise ValueError("only an asset of `type: manual` has a reason and reviews.")
        return self


class Asset(ManualStep):
    """Something outside the pipelines that reads or writes their data."""

    type: Annotated[Word, AfterValidator(_asset_type)] = Field(examples=list(ASSET_TYPES))

    @property
    def kind(self) -> str:
        return self.type


class CopiedTable(Section):
    source: Word
    """A NAME, or a URI such as postgres://app:5432/shop/public/orders."""
    target: Word
    columns: Literal["same"] | dict[Word, Some[Word]] | None = None
    """Each target column with its source columns, or `same` if all keep their names."""


class Connector(Section):
    """An ingestion tool that copies tables."""

    name: Word
    owners: Some[Word] = []
    tool: Word | None = None
    tables: list[CopiedTable]


class Member(Section):
    """May be written as an address, an @handle or an Airflow user name."""

    name: Word | None = None
    email: Word | None = None
    handle: Word | None = None
    """On the code host."""
    user: Word | None = None
    """In Airflow."""

    @model_validator(mode="before")
    @classmethod
    def _from_word(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        return {"handle" if given.startswith("@") else "email" if "@" in given else "user": given}


class Team(Section):
    name: Word
    members: Some[Member] = []
    email: Word | None = None
    slack: Word | None = None
    aliases: Some[Word] = []
    """Other names that dbt or a DAG gives this team."""


class Annotation(Section):
    """Facts about the datasets that match, or about their columns."""

    match: Some[Word]
    """NAMEs of datasets, in which * stands for any run of characters."""
    column: Some[Word] = []
    """Names or patterns, if this is about columns."""
    owners: Some[Word] = []
    description: Text | None = None
    tags: Some[Word] = []
    expected_columns: list[Word] | dict[Word, Word | None] = []
    """What `lineal check` requires: names, or names with types."""
    declassifies: Some[Word] = []
    """Tags that stop here."""
    reason: Text | None = None
    by: Word | None = None
    """Who approved it."""

    @model_validator(mode="after")
    def _is_justified(self) -> Self:
        if self.declassifies and not self.reason:
            raise ValueError("`declassifies` needs a `reason`.")
        return self


class Term(Section):
    name: Word
    definition: Text
    columns: Some[Word] = []
    """NAMEs, which may be patterns."""


class Declarations(Section):
    """A Lineal declarations file."""

    asset: Asset | None = None
    assets: list[Asset] = []
    manual_steps: list[ManualStep] = []
    connectors: list[Connector] = []
    teams: list[Team] = []
    annotations: list[Annotation] = []
    glossary: list[Term] = []
