"""Which operations hand a struct on with its fields, how a cast names them, and which build a map."""

from sqlglot import exp

from lineal.sql.reading import Reading
from lineal.sql.values import Value, once

MAY_BUILD_MAP = frozenset({exp.Map, exp.VarMap, exp.Anonymous})
KEEPS_FIELDS = frozenset(
    {
        *(
            exp.Struct,
            exp.Dot,
            exp.Bracket,
            exp.StructExtract,
            exp.GetExtract,
            exp.JSONExtract,
            exp.Cast,
            exp.TryCast,
        ),
        *(exp.Subquery, exp.Select, exp.If, exp.Case, exp.Coalesce, exp.Window, exp.Filter, exp.WithinGroup),
        *(exp.IgnoreNulls, exp.RespectNulls, exp.ArrayAgg, exp.ArrayUniqueAgg, exp.ArrayConcatAgg),
        *(exp.AnyValue, exp.First, exp.Last, exp.Max, exp.Min, exp.ArgMax, exp.ArgMin, exp.Array),
        *(exp.ArrayConcat, exp.ArrayFilter, exp.ArraySort, exp.ArraySlice, exp.ArrayReverse),
        *(exp.ArrayFirst, exp.ArrayLast, exp.Explode, exp.ExplodeOuter, exp.Unnest),
    }
)


def keeps_fields(node: exp.Expr) -> bool:
    return type(node) in KEEPS_FIELDS or (
        isinstance(node, exp.Anonymous) and node.name.lower() in ("row", "struct_insert")
    )


def map_arguments(node: exp.Expr) -> list[exp.Expr]:
    """The keys and the values, if the node builds a map from them."""
    if isinstance(node, exp.Anonymous):
        return node.expressions if node.name.lower() in ("map_agg", "multimap_agg") else []
    return [node.args[key] for key in ("keys", "values") if node.args.get(key)]


def name_fields(value: Value, cast_to: exp.Expr, reading: Reading) -> Value:
    """A cast to a struct type names the fields by position, unless the dialect matches them by name."""
    while cast_to.args.get("this") == exp.DType.ARRAY and cast_to.expressions:
        cast_to = cast_to.expressions[0]
    names = [reading.name(member) for member in cast_to.expressions if isinstance(member, exp.ColumnDef)]
    if names and (fields := value.fields):
        is_named = reading.rules.matches_fields_by_name and set(names) <= set(fields().names)
        value.fields = fields if is_named else once(lambda: fields().named(names))
    return value
