"""Resolves one reported statement into claims."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lineal.ingest.claim import Claim
from lineal.ingest.names import Dataset, dataset_in_sql, dataset_of
from lineal.model import identity
from lineal.model.observation import Statement
from lineal.model.reasons import FROM_CLIENT, SETTLED_REASONS
from lineal.sql.names import normalise_table
from lineal.sql.result import Action, OutputColumn, Session, StatementLineage, TableName

Locate = Callable[[TableName], Dataset]
ColumnsOf = Callable[[Dataset], Sequence[str] | None]


@dataclass
class ResolvedStatement:
    claims: list[Claim]
    from_client: list[Claim]
    """Those whose rows were handed over by the job's code, from whatever else it read."""
    shape: str
    masked: Statement
    counted: Dataset | None
    """The dataset that the statement's row count is about."""


def resolve_statement(
    statement: Statement, columns_of: ColumnsOf, mask: Callable[[str], str] | None
) -> ResolvedStatement:
    # The parser takes a tenth of a second to load, and unchanged SQL or workers often spare it.
    from lineal.sql.script import resolve_script

    dataset = locator(statement)
    dialect = identity.dialect_of(statement.instance) or ""
    database, search_path = _session_names(statement, dialect)
    session = Session(dialect, lambda name: columns_of(dataset(name)), database, search_path, mask)
    script = resolve_script(statement.sql, session)
    effects = [effect for effect in script.effects if effect.action not in ("drop", "alter")]
    result = _result_query(effects) if statement.target else None
    claims: dict[Dataset | None, Claim] = {}
    from_client = []
    for effect in effects:
        output = dataset(effect.target) if effect.target else None
        if statement.target and effect is result:
            output = dataset_of(statement.target)
            claim = claims.setdefault(output, Claim(output))
            _add_effect(claim, _sent_to_target(effect, statement, output, columns_of), dataset)
            claim.defines_columns = statement.target_mode != "insert_by_position"
        elif output or effect.inputs or effect.gap:
            claim = claims.setdefault(output, Claim(output))
            _add_effect(claim, effect, dataset)
            if effect.from_client and output:
                from_client.append(claim)
    if statement.target and (target := dataset_of(statement.target)) not in claims:
        claims[target] = Claim(target, gap="no query in the statement")
    for claim in claims.values():
        if claim.gap:
            for ref in statement.inputs:
                claim.add_input(dataset_of(ref), opaque=True)
    last = script.statements[-1] if script.statements else None
    counted = dataset_of(statement.target) if statement.target else None
    if last and last.target and last.action in ("create", "insert", "update", "merge"):
        counted = dataset(last.target)
    masked = replace(statement, sql=script.masked, rows=None)
    return ResolvedStatement(list(claims.values()), from_client, script.shape, masked, counted)


def locator(statement: Statement) -> Locate:
    """Gives the dataset that the statement means by a name."""
    attached = {alias.lower(): database for alias, database in statement.attached.items()}

    def locate(name: TableName) -> Dataset:
        if name.is_file and statement.working_dir and _is_relative(path := name.parts[0]):
            name = TableName((posixpath.join(statement.working_dir, path),), is_file=True)
        elif len(name.parts) == 3 and (database := attached.get(name.parts[0].lower())):
            return dataset_of(identity.table(database.instance, *database.parts, *name.parts[1:]))
        return dataset_in_sql(statement.instance, name)

    return locate


def _is_relative(path: str) -> bool:
    return ":" not in path and not path.startswith(("/", "~"))


def _session_names(statement: Statement, dialect: str) -> tuple[str | None, tuple[str, ...]]:
    # Normalised as parts of a table's name, since some dialects treat those unlike other identifiers.
    def normalised(database: str, schema: str) -> tuple[str, ...]:
        return normalise_table((database, schema, "_"), None, dialect) if dialect else (database, schema)

    database = normalised(statement.database, "_")[0] if statement.database else None
    return database, tuple(normalised("_", schema)[1] for schema in statement.search_path)


def _result_query(effects: list[StatementLineage]) -> StatementLineage | None:
    return next((effect for effect in reversed(effects) if effect.target is None), None)


def _sent_to_target(
    query: StatementLineage, statement: Statement, target: Dataset, columns_of: ColumnsOf
) -> StatementLineage:
    """The query as a write, with its columns under the target's names."""
    action: Action = "create" if statement.target_mode == "create" else "insert"
    gap = query.gap
    names: Sequence[str] = [column.name for column in query.columns]
    if statement.target_mode == "insert_by_position":
        names = statement.target_columns or columns_of(target) or []
        if gap or len(names) < len(query.columns):
            names, gap = [], gap or f"no schema for {'.'.join(target.parts)}"
    columns = [
        column if name == column.name else replace(column, name=name)
        for column, name in zip(query.columns, map(target.column_name, names), strict=False)
    ]
    return replace(query, action=action, columns=columns, gap=gap, from_client=False)


def _add_effect(claim: Claim, effect: StatementLineage, dataset: Locate) -> None:
    claim.gap = claim.gap or effect.gap
    if effect.action == "create":
        claim.output_type = effect.target_type if effect.target else None
        claim.defines_columns = claim.replaces_schema = bool(effect.columns)
    unsettled = any(column.reason not in SETTLED_REASONS for column in effect.columns)
    opaque = bool(effect.gap or effect.reference_gap) or unsettled
    for table in effect.inputs:
        claim.add_input(dataset(table), opaque=opaque)
    for column in effect.columns:
        _add_column(claim, column, effect.from_client, dataset)
    for (table, name), kind in effect.indirect:
        claim.add_edge(dataset(table), name, claim.output_id, "indirect", kind)
    for table, name in effect.references:
        claim.add_edge(dataset(table), name, claim.output_id, "reference")


def _add_column(claim: Claim, column: OutputColumn, from_client: bool, dataset: Locate) -> None:
    target_id = claim.output_id
    if claim.output:
        supplied = from_client and not column.direct
        expression, reason = (None, FROM_CLIENT) if supplied else (column.expression, column.reason)
        target_id = claim.add_column(column.name, expression, reason)
    for (table, name), direct_kind in column.direct.items():
        claim.add_edge(dataset(table), name, target_id, "direct", direct_kind)
    for (table, name), kind in column.indirect:
        claim.add_edge(dataset(table), name, target_id, "indirect", kind)
