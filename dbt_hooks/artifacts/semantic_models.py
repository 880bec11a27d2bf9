"""The fields of semantic models, and the paths by which metrics name them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from dbt_hooks.artifacts.files import Json
from lineal.model.observation import DatasetRef
from lineal.sources.bi.assets import Value, combined

_AGGREGATES = {
    "average": "avg({})",
    "count_distinct": "count(distinct {})",
    "sum_boolean": "sum({})",
    "percentile": "quantile({}, null)",
}
_BACKTICK_PLATFORMS = ("bigquery", "databricks", "hive", "mysql", "spark")
_KEY_TYPES = ("primary", "unique", "natural")


@dataclass(eq=False)
class SemanticModel:
    node: Json
    ref: DatasetRef
    measures: dict[str, Json]
    """By field. In the spec of dbt 1.12, each simple metric is its own measure."""

    @property
    def entities(self) -> list[Json]:
        return self.node.get("entities") or []

    @cached_property
    def attributes(self) -> dict[str, Json]:
        return {each["name"]: each for each in (*self.entities, *(self.node.get("dimensions") or ()))}

    @property
    def keys(self) -> list[str]:
        """The entities through which other models may join it."""
        keys = [each["name"] for each in self.entities if each["type"] in _KEY_TYPES]
        return [*keys, self.node["primary_entity"]] if self.node.get("primary_entity") else keys

    def value_of(self, name: str | None) -> Value:
        return Value.of(self.ref, name) if name and name in self.attributes else Value()

    def time_of(self, measure: Json) -> Value:
        default = (self.node.get("defaults") or {}).get("agg_time_dimension")
        return self.value_of(measure.get("agg_time_dimension") or default)

    def query(self, relation: str, platform: str) -> str:
        """SQL that gives each field, for ingest to resolve."""
        quote = "`" if platform in _BACKTICK_PLATFORMS else '"'
        items = {name: _sql_of(each) for name, each in self.attributes.items()}
        for name, each in self.measures.items():
            items[name] = _AGGREGATES.get(each["agg"], each["agg"] + "({})").format(_sql_of(each))
        lines = [f"{sql} as {quote}{name}{quote}" for name, sql in items.items()]
        return "select\n    " + ",\n    ".join(lines) + f"\nfrom {relation}"


def _sql_of(field: Json) -> str:
    sql = str(field.get("expr") or field["name"]).strip()
    # It may end in a comment.
    return f"{sql}\n" if "--" in sql else sql


def reached_field(
    path: Sequence[str], starts: Sequence[SemanticModel], keyed_by: Mapping[str, list[SemanticModel]]
) -> Value:
    """The dimension or entity at a path such as `order, customer, country`, with the keys joined on."""
    *links, name = path
    here, joins = list(starts), []
    for link, wanted in zip(links, path[1:], strict=True):
        keyed = [model for model in keyed_by.get(link, ()) if wanted in model.attributes]
        local = [model for model in keyed if model in here]
        if not local:
            joins += [model.value_of(link).through("join") for model in (*here, *keyed)]
        here = local or keyed
    found = combined(model.value_of(name) for model in here)
    return combined((found, *joins)) if found.sources else Value(gap=f"no dimension {'__'.join(path)}")
