"""Resolves a script, statement by statement."""

import hashlib

import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

from lineal.sql.masking import mask_template
from lineal.sql.result import ColumnName, OutputColumn, Script, Session, StatementLineage, TableName


def resolve_script(sql: str, session: Session) -> Script:
    statements = []
    try:
        for tree in sqlglot.parse(sql, read=session.dialect):
            if tree:
                statements.append(_statement(normalize_identifiers(tree, session.dialect), session))
    except Exception:
        statements.append(StatementLineage("other", gap="unparsed"))
    masked = mask_template(sql, session.dialect, session.mask or str)
    shape = " ".join(mask_template(sql, session.dialect, lambda _: "").split())
    effects = [s for s in statements if s.action != "other" or s.gap]
    return Script(statements, effects, masked, hashlib.sha256(shape.encode()).hexdigest()[:32])


def _name(table: exp.Table, session: Session) -> TableName:
    parts = tuple(p.name for p in table.parts)
    database = (session.database,) if session.database else ()
    if len(parts) == 1 and session.search_path:
        options = [TableName((*database, schema, *parts)) for schema in session.search_path]
        return next((o for o in options if session.columns_of(o) is not None), options[0])
    return TableName(database + parts if len(parts) == 2 else parts)


def _statement(tree: exp.Expr, session: Session) -> StatementLineage:
    result, query, names = StatementLineage("query"), tree, None
    if isinstance(tree, exp.Insert | exp.Create) and (table := tree.this.find(exp.Table)):
        result.target, query = _name(table, session), tree.expression
        result.action = "insert" if isinstance(tree, exp.Insert) else "create"
        names = [c.name for c in tree.this.expressions] or None
        if result.action == "insert":
            names = names or session.columns_of(result.target)
    if not isinstance(query, exp.Query):
        return result if result.target else StatementLineage("other")
    schema = MappingSchema(dialect=session.dialect, normalize=False)
    ctes, tables = {c.alias for c in query.find_all(exp.CTE)}, {}
    for table in list(query.find_all(exp.Table)):
        if table.db or table.name not in ctes:
            name, key = _name(table, session), f"t{len(tables)}"
            tables[key] = name
            table.replace(exp.table_(key, quoted=True, alias=exp.to_identifier(table.alias_or_name, True)))
            if columns := session.columns_of(name):
                schema.add_table(exp.table_(key, quoted=True), dict.fromkeys(columns, "int"))
    result.inputs = set(tables.values())
    for identifier in query.find_all(exp.Identifier):
        identifier.set("quoted", True)
    query = qualify(query, schema=schema, dialect=session.dialect, validate_qualify_columns=False)
    nodes = lineage(None, query, schema=schema, dialect=session.dialect)
    for position, (label, node) in enumerate(nodes.items()):
        column = OutputColumn(names[position] if names else label)
        for leaf in node.walk():
            if isinstance(leaf.expression, exp.Table) and leaf.expression.name in tables:
                source = ColumnName(tables[leaf.expression.name], leaf.name.split(".")[-1].strip('"`[]'))
                column.direct[source] = "transformation"
                result.references.add(source)
        column.reason = None if column.direct else "constant"
        result.columns.append(column)
    return result
