"""CREATE, ALTER, DROP and TRUNCATE."""

from typing import Literal

from sqlglot import exp

from lineal.sql.expressions import defined
from lineal.sql.reading import Reading, Write
from lineal.sql.result import TableName
from lineal.sql.scope import Scope
from lineal.sql.stars import only
from lineal.sql.targets import create
from lineal.sql.transfers import loaded
from lineal.sql.values import CONSTANT, Relation, open_relation, unknown

_RELATIONS = ("TABLE", "VIEW")
_TEMPORARY = (exp.TemporaryProperty, exp.VolatileProperty)


def create_table(node: exp.Expr, scope: Scope) -> None:
    reading = scope.reading
    if node.text("kind").upper() not in _RELATIONS and not isinstance(node, exp.Cache):
        return
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    properties = node.args["properties"].expressions if node.args.get("properties") else []
    name = reading.table_name(table, is_new=True)
    is_temporary = isinstance(node, exp.Cache) or any(isinstance(p, _TEMPORARY) for p in properties)
    kind: Literal["table", "view"] = "view" if node.text("kind").upper() == "VIEW" else "table"
    declared = _declared(node.this, properties, reading)
    if node.expression is not None:
        columns = reading.query(node.expression, scope)
        columns = (
            _beside_declared(columns, declared)
            if reading.rules.family == "mysql" and kind == "table"
            else columns.named(declared)
        )
    elif clone := node.args.get("clone"):
        columns = reading.read(reading.table_name(clone.this))
    elif isinstance(node, exp.Cache):
        return
    elif file := _external_file(properties, is_temporary, reading):
        columns = loaded(file, declared, reading)
    else:
        _create_empty(node, name, declared, is_temporary, reading)
        return
    create(name, columns, reading, is_temporary, kind)


def _declared(schema: exp.Expr, properties: list[exp.Expr], reading: Reading) -> list[str]:
    members = list(schema.expressions)
    for partitions in properties:
        if isinstance(partitions, exp.PartitionedByProperty):
            members += [key for key in partitions.this.expressions if isinstance(key, exp.ColumnDef)]
    return [reading.name(member) for member in members if isinstance(member, exp.ColumnDef | exp.Identifier)]


def _beside_declared(columns: Relation, declared: list[str]) -> Relation:
    """MySQL matches a query to the declared columns by name, and adds those that are left."""
    extra = [name for name in declared if name not in columns.index]
    placed = None if columns.placed is None else columns.placed + len(extra)
    values = [*[CONSTANT] * len(extra), *columns.values]
    return Relation([*extra, *columns.names], values, columns.rests, columns.rows, placed)


def _external_file(properties: list[exp.Expr], is_temporary: bool, reading: Reading) -> TableName | None:
    """The file that an external table reads. An ordinary table's location is only where it is kept."""
    is_external = is_temporary or any(isinstance(p, exp.ExternalProperty) for p in properties)
    for option in properties if is_external else ():
        location = option.this if isinstance(option, exp.LocationProperty) else None
        if type(option) is exp.Property and option.name.lower() in ("path", "uris", "location"):
            location = option.args["value"].find(exp.Literal)
        if location is not None and location.name:
            return reading.file_name(location)
    return None


def _create_empty(
    node: exp.Expr, name: TableName, declared: list[str], is_temporary: bool, reading: Reading
) -> None:
    catalog = reading.catalog
    if node.args.get("exists") and not is_temporary and (known := catalog.columns(name)):
        reading.record(Write("create", name, folded=catalog.folded.get(name)))
        catalog.set_columns(name, known)
        return
    columns = Relation(declared, [CONSTANT] * len(declared))
    models = list(node.find_all(exp.LikeProperty, exp.InheritsProperty, exp.PartitionedOfProperty))
    if not declared and not models:
        # Its files or its module decide the columns, which the caller may know.
        known = () if is_temporary else catalog.columns(name)
        columns = Relation(known, [CONSTANT] * len(known)) if known else _without_schema(name)
    for model in models:
        like = reading.table_name(model.this or model.expressions[0])
        names = [*(catalog.columns(like) or ()), *columns.names]
        columns = Relation(names, [CONSTANT] * len(names))
        if catalog.columns(like) is None:
            columns = _without_schema(like)
            break
    # No value has flowed yet, so the columns are known to later statements but have no lineage.
    create(name, columns, reading, is_temporary).columns = Relation((), ())


def _without_schema(table: TableName) -> Relation:
    return open_relation(f"no schema for {'.'.join(table.parts)}", lambda _: CONSTANT)


def select_into(node: exp.Expr, into: exp.Expr, scope: Scope) -> None:
    reading = scope.reading
    columns = reading.query(node, scope)
    create(reading.table_name(into.this, is_new=True), columns, reading, bool(into.args.get("temporary")))


def drop_tables(node: exp.Drop, scope: Scope) -> None:
    reading, catalog = scope.reading, scope.reading.catalog
    for table in node.args.get("tables") or () if node.text("kind").upper() in _RELATIONS else ():
        name = reading.table_name(table)
        write = reading.record(Write("drop", name, folded=catalog.folded.get(name)))
        write.target_type = "view" if node.text("kind").upper() == "VIEW" else "table"
        catalog.drop(name)


def truncate(node: exp.TruncateTable, scope: Scope) -> None:
    reading = scope.reading
    for table in () if node.args.get("is_database") else node.expressions:
        name = reading.table_name(table)
        folded = reading.record(Write("delete", name, folded=reading.catalog.folded.get(name))).folded
        if folded and not folded.relation.gap:
            folded.relation = Relation(folded.relation.names, [CONSTANT] * len(folded.relation.names))
            folded.inputs = set()


def alter_table(node: exp.Alter, scope: Scope) -> None:
    reading = scope.reading
    if node.text("kind").upper() not in _RELATIONS:
        return
    name, actions = reading.table_name(node.this), node.args.get("actions") or []
    first = actions[0] if actions else None
    # sqlglot reads PostgreSQL's `RENAME a TO b` as a new table name with an option.
    if isinstance(first, exp.AlterRename) and (option := node.find(exp.ToTableProperty)):
        _alter_columns(name, [exp.RenameColumn(this=first.this.copy(), to=option.this.copy())], scope)
    elif isinstance(first, exp.AlterRename):
        _move([(name, _new_name(name, first.this, reading))], reading)
    elif isinstance(first, exp.SwapTable):
        other = reading.table_name(first.this)
        _move([(name, other), (other, name)], reading)
    elif isinstance(first, exp.Query):
        create(name, reading.query(first, scope), reading, kind="view")
    else:
        _alter_columns(name, actions, scope)


def _new_name(old: TableName, table: exp.Expr, reading: Reading) -> TableName:
    parts = reading.table_parts(table)
    if len(parts) == 1 and not (reading.rules.family in ("mysql", "snowflake") and reading.catalog.prefixes):
        return TableName(old.parts[:-1] + parts)
    return (
        TableName(old.parts[: -len(parts)] + parts)
        if len(parts) > 1
        else reading.table_name(table, is_new=True)
    )


def _move(moves: list[tuple[TableName, TableName]], reading: Reading) -> None:
    """A rename makes the new table from the old one, which is then gone."""
    catalog, contents = reading.catalog, []
    # Of a swap's two halves, the one that publishes the script's own work comes last.
    for old, new in sorted(moves, key=lambda move: catalog.was_made(move[0])):
        reading.inputs, reading.references = set(), set()
        columns = reading.read(old)
        contents.append((new, columns, catalog.is_temporary(old), reading.inputs, reading.references))
    for old, _ in moves:
        catalog.drop(old)
    for new, columns, is_temporary, inputs, references in contents:
        reading.inputs, reading.references = inputs, references
        create(new, columns, reading, is_temporary)


def _alter_columns(name: TableName, actions: list[exp.Expr], scope: Scope) -> None:
    reading, catalog = scope.reading, scope.reading.catalog
    table = reading.peek(name)
    write = Write("alter", name, folded=catalog.folded.get(name))
    for action in [part for a in actions for part in (a.expressions if isinstance(a, exp.Schema) else [a])]:
        table = _altered(table, action, scope, write)
    reading.record(write)
    if write.folded:
        write.folded.relation, write.folded.was_read = table, False
    else:
        catalog.set_columns(name, None if table.gap else table.names)


def _altered(table: Relation, action: exp.Expr, scope: Scope, write: Write) -> Relation:
    reading = scope.reading
    names, values = list(table.names), list(table.values)
    old = action.args.get("rename_from") or action.this
    if isinstance(action, exp.Drop) and action.text("kind").upper() == "COLUMN":
        dropped = {reading.name(column) for column in action.args["tables"]}
        for name in () if action.args.get("exists") else dropped:
            reading.refer(table.find(name) or CONSTANT)
        return only(table, lambda name, _: name not in dropped)
    if isinstance(action, exp.ColumnDef) and reading.name(action) not in table.index:
        position = len(names)
        if place := action.args.get("position"):
            after = reading.name(place.this) if place.this else None
            position = names.index(after) + 1 if after in names else 0
        names.insert(position, reading.name(action))
        values.insert(position, CONSTANT)
        if computed := action.find(exp.ComputedColumnConstraint):
            values[position] = value = defined(computed.this, scope.child(table))
            write.columns = Relation([*write.columns.names, names[position]], [*write.columns.values, value])
    elif isinstance(action, exp.RenameColumn | exp.ModifyColumn | exp.AlterColumn):
        before, after = reading.name(old), reading.name(action.args.get("to") or action.this)
        value = reading.refer(table.find(before) or unknown(f"no column {before}"))
        if using := action.args.get("using"):
            value = defined(using, scope.child(table))
        if using or after != before:
            write.columns = Relation([*write.columns.names, after], [*write.columns.values, value])
        position = names.index(before) if before in names else len(names)
        names[position : position + 1], values[position : position + 1] = [after], [value]
    return Relation(names, values, table.rests, table.rows, table.placed)
