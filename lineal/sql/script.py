"""Resolves a script: each statement in turn, and then what remains when it has run."""

from lineal.garbage import collector_paused
from lineal.sql.catalog import Catalog
from lineal.sql.dialects import Rules, rules_of
from lineal.sql.limits import MAX_SCRIPT_CHARACTERS
from lineal.sql.parsing import Parsed, parse_text
from lineal.sql.reading import Write
from lineal.sql.result import OutputColumn, Script, Session, StatementLineage, TableName
from lineal.sql.sqlglot_mode import set_resolving
from lineal.sql.statements import resolve_statement
from lineal.sql.values import Value


def resolve_script(sql: str, session: Session) -> Script:
    """Never raises for bad SQL: what cannot be resolved gets a reason."""
    if len(sql) > MAX_SCRIPT_CHARACTERS:
        refusal = StatementLineage("other", gap=f"longer than {MAX_SCRIPT_CHARACTERS:,} characters")
        return Script([refusal], [refusal])
    set_resolving(True)
    try:
        with collector_paused():
            return _resolve(sql.removeprefix("\ufeff"), session, rules_of(session.dialect))
    finally:
        set_resolving(False)


def _resolve(sql: str, session: Session, rules: Rules) -> Script:
    sources, parsed = parse_text(sql, rules, session.mask, shorten=True)
    catalog = Catalog(session, rules, frozenset())
    writes = _run(parsed, catalog)
    if catalog.ended:
        # Only now is it known which ordinary tables are as short-lived as temporary ones.
        catalog = Catalog(session, rules, frozenset(catalog.ended))
        writes = _run(parsed, catalog)
    statements = [_lineage(write) for write in writes]
    return Script(statements, _effects(writes, statements, catalog), sources)


def _run(statements: list[Parsed], catalog: Catalog) -> list[Write]:
    writes: list[Write] = []
    for catalog.position, statement in enumerate(statements):
        writes += resolve_statement(statement, catalog)
    return writes


def _effects(
    writes: list[Write], statements: list[StatementLineage], catalog: Catalog
) -> list[StatementLineage]:
    effects = []
    for write, statement in zip(writes, statements, strict=True):
        if write.folded is None:
            is_undone = write.action == "drop" and write.target and _is_back(write.target, catalog)
            if not is_undone and (write.action != "other" or write.gap):
                effects.append(statement)
        elif not write.folded.was_read and write.inputs:
            # Nothing took the table's contents on, but the script still fails without their sources.
            effects.append(
                StatementLineage("query", inputs=statement.inputs, references=statement.references)
            )
    return effects


def _is_back(table: TableName, catalog: Catalog) -> bool:
    """Whether the script makes a table that it drops, or only clears the way for a short-lived one."""
    return catalog.was_made(table) or table.parts[-1].startswith("#") or table in catalog.ever_folded


def _lineage(write: Write) -> StatementLineage:
    columns = write.columns
    return StatementLineage(
        action=write.action,
        target=write.target,
        target_type=write.target_type,
        inputs=write.inputs,
        columns=list(map(_column, columns.names, columns.values)),
        indirect=set(columns.rows.indirect),
        references=write.references,
        gap=write.gap or columns.gap,
        from_client=write.from_client,
        reference_gap=write.reference_gap,
        is_temporary=write.folded is not None,
    )


def _column(name: str, value: Value) -> OutputColumn:
    reason, expression = value.gap, None
    if not value.direct and not reason:
        reason = "indirect" if value.indirect or value.counts_rows else "constant"
    if value.definitions:
        texts = [source.expression(node) for source, node in value.definitions]
        expression = texts[0] if len(texts) == 1 else "\n".join(dict.fromkeys(filter(None, texts))) or None
    return OutputColumn(name, value.direct.copy(), set(value.indirect), expression, reason)
