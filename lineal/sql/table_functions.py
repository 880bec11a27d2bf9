"""Functions that give rows: UNNEST, FLATTEN, explode, JSON tables and file readers."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from lineal.sql.dialects import word_set
from lineal.sql.expressions import collect, value_of
from lineal.sql.scope import Scope, fields_of
from lineal.sql.set_operations import union_by_name
from lineal.sql.stars import excluding
from lineal.sql.values import (
    CONSTANT,
    ROW_COUNT,
    Relation,
    Rest,
    Tier,
    Use,
    Value,
    derive,
    derive_with_fields,
    either,
    open_relation,
    stored,
    unknown,
)

GENERATORS = (exp.Explode, exp.Inline, exp.Stack)

_FILE_READERS = word_set(
    "read_csv read_csv_auto read_parquet parquet_scan read_json read_json_auto read_ndjson "
    "read_ndjson_auto read_json_objects read_ndjson_objects read_text read_blob read_xlsx read_avro "
    "delta_scan iceberg_scan st_read read_files cloud_files"
)
_TABLE_READERS = ("query_table", "table_changes")
_FIXED_COLUMNS = {
    "flatten": "seq key path index value this",
    "split_to_table": "seq index value",
    "strtok_split_to_table": "seq index value",
    "string_split": "value",
    "openjson": "key value type",
    **dict.fromkeys(("json_each_text", "jsonb_each", "jsonb_each_text"), "key value"),
    **dict.fromkeys(("json_each", "json_tree"), "key value type atom id parent fullkey path"),
    **{f"{json}_array_elements{text}": "value" for json in ("json", "jsonb") for text in ("", "_text")},
}
_ONE_COLUMN = word_set(
    "generate_series range generate_subscripts regexp_split_to_table string_to_table regexp_matches "
    "json_object_keys jsonb_object_keys jsonb_path_query generator"
)
_POSITIONS = frozenset({"seq", "index"})


def generated(call: exp.Expr, alias: str | None, listed: list[str], scope: Scope) -> Relation:
    """The columns of a table function, under the names that its alias lists."""
    name = _function_name(call, scope)
    if name in _FILE_READERS:
        return _files(call, scope).named(listed)
    if name in _TABLE_READERS and (table := call.expressions[0]).is_string:
        return scope.reading.read(scope.reading.table_name(exp.Table(this=table.copy()))).named(listed)
    if name == "table" and call.expressions and scope.reading.rules.family == "trino":
        return generated(call.expressions[0], alias, listed, scope)
    if name == "exclude_columns":
        return _exclude_columns(call, scope).named(listed)
    if isinstance(call, exp.Unnest) or name == "unnest":
        relation = _unnest(call, alias, listed, scope)
    elif isinstance(call, exp.Stack):
        relation = _stack(call, listed, scope)
    elif isinstance(call, GENERATORS) and name != "flatten":
        relation = _explode(call, listed, scope)
    else:
        relation = _other(call, name, alias, listed, scope)
    return relation


def has_known_columns(call: exp.Expr, scope: Scope) -> bool:
    name = _function_name(call, scope) if isinstance(call, exp.Func) else ""
    return name in _FIXED_COLUMNS or bool(_row_type_columns(call, name, scope))


def _function_name(call: exp.Expr, scope: Scope) -> str:
    family = scope.reading.rules.family
    if isinstance(call, exp.Dot):
        return _function_name(call.expression, scope)
    if isinstance(call, exp.Window):
        return _function_name(call.this, scope)
    if isinstance(call, exp.Explode) and family != "spark":
        return "flatten" if family == "snowflake" else "unnest"
    if isinstance(call, exp.GenerateSeries):
        return "range" if call.args.get("is_end_exclusive") else "generate_series"
    if isinstance(call, exp.Anonymous) or not isinstance(call, exp.Func):
        return call.name.lower()
    return "openjson" if isinstance(call, exp.OpenJSON) else call.sql_name().lower()


def _multiplied(relation: Relation, by: Sequence[Value]) -> Relation:
    """An array's length decides how often its row is repeated, and whether it is kept."""
    return relation.with_rows(derive([(value, "join") for value in by]))


def _element(array: exp.Expr, scope: Scope) -> Value:
    value = value_of(array, scope)
    element = derive_with_fields([(value, "transformation")])
    element.definitions = ((scope.reading.source, array.parent or array),)
    if value.entries:
        keys, values = (replace(side, definitions=element.definitions) for side in value.entries)
        element.entries = keys, values
    return element


def _position(elements: Sequence[Value]) -> Value:
    return derive([(ROW_COUNT, "identity"), *((element, "sort") for element in elements)])


def _unnest(call: exp.Expr, alias: str | None, listed: list[str], scope: Scope) -> Relation:
    reading, offset = scope.reading, call.args.get("offset")
    arrays = call.expressions if isinstance(call, exp.Unnest) else [call.this]
    elements = [_element(array, scope) for array in arrays if not isinstance(array, exp.PropertyEQ)]
    position = reading.name(offset) if isinstance(offset, exp.Expr) else "ordinality" if offset else None
    if offset is True and len(listed) > len(elements):
        *listed, position = listed
    if reading.rules.family == "bigquery":
        relation = element_table(elements[0], listed[0] if listed else alias)
    else:
        names = listed or [alias if alias and reading.rules.family != "duckdb" else "unnest"]
        relation = _spread(elements, names, reading.rules.family == "trino" and not listed)
    if position:
        names, values = [*relation.names, position], [*relation.values, _position(elements)]
        index = {**relation.index, position: values[-1]}
        relation = Relation(names, values, relation.rests, placed=relation.placed, index=index)
    return _multiplied(relation, elements)


def element_table(element: Value, name: str | None) -> Relation:
    """An array's elements as a table: they go by one name, and a struct's fields are columns too."""
    if name is None:
        return fields_of(element, "an array's elements")
    if element.fields:
        row = element.fields()
        return Relation(
            row.names, row.values, row.rests, placed=row.placed, index={**row.index, name: element}
        )
    return Relation(
        [name], [element], (Rest(Tier.FIELDS, f"the fields of {name} are unknown", lambda _: element),)
    )


def _spread(elements: list[Value], names: list[str], may_have_fields: bool = False) -> Relation:
    """Shares out names among arrays. An array of rows, or a map, takes several."""
    if may_have_fields and len(elements) == 1:
        return element_table(elements[0], names[0])
    values = elements
    if len(names) > len(elements):
        values = [field for e in elements for field in e.entries or (e.fields().values if e.fields else [e])]
    if len(names) > len(values):
        values = [either(elements)] * len(names)
    return Relation(["unnest"] * len(values), values).named(names)


def _explode(call: exp.Expr, listed: list[str], scope: Scope) -> Relation:
    element, fold = _element(call.this, scope), scope.reading.rules.case.column
    position = None
    if isinstance(call, exp.Posexplode):
        position, *listed = listed or [fold("pos")]
    if isinstance(call, exp.Inline) and not listed:
        relation = fields_of(element, "an array's elements")
    elif listed:
        relation = _spread([element], listed)
    elif element.entries:
        relation = Relation(["key", "value"], element.entries)
    else:
        # A stored map gives `key` and `value` in place of `col`.
        index = dict.fromkeys(("col", "key", "value"), element)
        relation = Relation(["col"], [element], index=index)
    if position:
        names, values = [position, *relation.names], [_position([element]), *relation.values]
        relation = Relation(names, values, index={**relation.index, position: values[0]})
    return _multiplied(relation, [element])


def _stack(call: exp.Stack, listed: list[str], scope: Scope) -> Relation:
    cells = [value_of(cell, scope) for cell in call.expressions]
    height = int(call.this.name) if call.this.is_int else 1
    width = -(-len(cells) // max(height, 1))
    columns = [either(cells[column::width]) for column in range(width)]
    return Relation([f"col{column}" for column in range(width)], columns).named(listed)


def _other(call: exp.Expr, name: str, alias: str | None, listed: list[str], scope: Scope) -> Relation:
    reading, fold = scope.reading, scope.reading.rules.case.column
    value = _arguments(call, name, scope)
    declared = call.find_all(exp.JSONColumnDef, exp.OpenJSONColumnDef, exp.ColumnDef)
    names = [reading.name(column) for column in declared if column.this]
    names = names or _row_type_columns(call, name, scope)
    if not names and name in _FIXED_COLUMNS:
        names = [fold(column) for column in _FIXED_COLUMNS[name].split()]
        names = names[:2] if name == "json_each" and reading.rules.family == "postgres" else names
    if not names and name in _ONE_COLUMN:
        own = {"duckdb": name, "spark": "id", "tsql": "value"}.get(reading.rules.family)
        names = [own or alias or fold(name)]
    if names:
        is_snowflake = reading.rules.family == "snowflake"
        values = [_position([value]) if is_snowflake and n.lower() in _POSITIONS else value for n in names]
        relation = Relation(names, values).named(listed[: len(names)])
        if len(names) == 1 and alias and alias not in relation.index:
            relation = Relation(relation.names, values, index={**relation.index, alias: value})
        return _multiplied(relation, [value])
    if not value.direct:
        value = derive([(value, "identity"), (unknown(f"what {name}() reads is unknown"), "identity")])
    if listed:
        return _multiplied(Relation(listed, [value] * len(listed)), [value])
    return _multiplied(open_relation(f"the columns of {name}() are unknown", lambda _: value), [value])


def _row_type_columns(call: exp.Expr, name: str, scope: Scope) -> list[str]:
    """`json_populate_record(NULL::t, x)` gives the columns of t, without reading it."""
    reading, model = scope.reading, next(iter(call.expressions), None)
    if "_populate_record" not in name or not isinstance(model, exp.Cast) or not model.to.args.get("kind"):
        return []
    table = exp.to_table(model.to.sql(reading.rules.dialect), dialect=reading.rules.dialect)
    return list(reading.catalog.columns(reading.table_name(table)) or ())


def _exclude_columns(call: exp.Expr, scope: Scope) -> Relation:
    """Trino's `exclude_columns(input => TABLE(t), columns => DESCRIPTOR(a, b))`."""
    marked = _marked_arguments(call)
    return excluding(_table_argument(marked["table"][0], scope), marked["descriptor"], scope)


def _marked_arguments(call: exp.Expr) -> dict[str, list[exp.Expr]]:
    given = (part.expression if isinstance(part, exp.Kwarg) else part for part in call.expressions)
    return {part.name.lower(): part.expressions for part in given if isinstance(part, exp.Anonymous)}


def _table_argument(node: exp.Expr, scope: Scope) -> Relation:
    """What Trino's `TABLE(...)` holds. sqlglot takes a table's name there for a column's."""
    if isinstance(node, exp.Column):
        parts = (part.copy() for part in reversed(node.parts))
        node = exp.Table(**dict(zip(("this", "db", "catalog"), parts, strict=False)))
    return scope.reading.query(node, scope)


def _arguments(call: exp.Expr, name: str, scope: Scope) -> Value:
    reading = scope.reading
    uses: list[Use] = []
    for table in call.find_all(exp.Table):
        if isinstance(table.parent, exp.TableArgument):
            uses.append((reading.read(reading.table_name(table)).whole_row(), "transformation"))
    arguments = [call] if isinstance(call, exp.Dot) else [*call.args.values()]
    if reading.rules.family == "trino" and (marked := _marked_arguments(call)).get("table"):
        # Any other names are those of the table's columns.
        uses.append((_table_argument(marked["table"][0], scope).whole_row(), "transformation"))
        arguments = []
    collect(arguments, scope, "transformation", uses)
    value = derive_with_fields(uses) if name == "flatten" else derive(uses)
    value.definitions = ((reading.source, call),)
    return value


def _files(call: exp.Expr, scope: Scope) -> Relation:
    reading = scope.reading
    first, *options = [call.this, *call.expressions] if isinstance(call, exp.ReadCSV) else call.expressions
    locations = first.expressions if isinstance(first, exp.Array) else [first]
    if not all(location.is_string or isinstance(location, exp.Column) for location in locations):
        reason = "a file's name is only known at run time"
        return open_relation(reason, lambda _: unknown(reason))
    declared, relations = _declared_columns(options, scope), []
    for location in locations:
        name = reading.file_name(location)
        relation = reading.read(name)
        if declared:
            relation = stored(name, declared) if relation.gap else relation.named(declared)
        relations.append(relation)
    return union_by_name(relations) if relations else Relation((), (), rows=CONSTANT)


def _declared_columns(options: list[exp.Expr], scope: Scope) -> list[str]:
    for option in options:
        if isinstance(option, exp.Binary) and option.this.name.lower() in (
            "columns",
            "names",
            "column_names",
        ):
            keys = [
                key.this if isinstance(key, exp.PropertyEQ) else key for key in option.expression.expressions
            ]
            for key in keys:
                scope.reading.source.kept_names.add(key.name)
            return [scope.reading.name(key) for key in keys]
    return []
