"""The tables that the store knew in one environment at one time."""

from sqlalchemy import func, select

from lineal.analysis.drift import find_drift
from lineal.analysis.facts import describe
from lineal.analysis.lens import Lens
from lineal.ingest.names import dataset_of
from lineal.model import identity
from lineal.model.observation import DatasetRef
from lineal.model.schemas import TableSchema
from lineal.store.schema_history import SchemaHistory, load_histories
from lineal.store.tables import datasets, descriptions, jobs, measurements, scopes


def stored_tables(lens: Lens) -> list[TableSchema]:
    rows = lens.connection.execute(select(datasets.c.id, datasets.c.instance))
    tables = {key for key, instance in rows if identity.dialect_of(instance)}
    there = lens.present(tables) | (_listed_then(lens) & tables)
    histories = load_histories(lens.connection, there, lens.environment)
    facts = describe(lens, [key for key, history in histories.items() if _was_seen(history, lens.now)])
    query = select(jobs.c.id, jobs.c.key).where(jobs.c.kind.in_(("model", "seed", "snapshot")))
    models = dict(lens.fetch(query, jobs.c.id, {job for fact in facts.values() for job in fact.writers}))
    return [
        TableSchema(
            instance=fact.instance,
            parts=(*filter(None, fact.name.removesuffix(fact.label).split(".")), fact.label),
            kind="view" if fact.type == "view" else "table",
            columns=histories[key].columns_at(lens.as_of) or {},
            primary_key=fact.description.get("primary_key", []),
            model=min((models[job] for job in fact.writers if job in models), default=None),
        )
        for key, fact in facts.items()
    ]


def renames(before: Lens, after: Lens, table: TableSchema) -> dict[str, str]:
    """New column names by old, as drift saw the table change between the two times."""
    start, end = sorted((before.now, after.now))
    key = dataset_of(DatasetRef(table.instance, table.parts)).id
    first_names: dict[str, str] = {}
    for drift in find_drift(before.at(end), [key]):
        column, change, old, _ = drift.change
        if change == "renamed" and old and drift.version.since > start:
            first_names[column] = first_names.pop(old, old)
    return first_names if before.now > after.now else {old: new for new, old in first_names.items()}


def _was_seen(history: SchemaHistory, at: float) -> bool:
    return any(each.since <= at for each in history.versions[:1]) or any(
        each.since <= at for each in history.definitions[:1]
    )


def _listed_then(lens: Lens) -> set[int]:
    """Tables that a scan has lost since. Each lasted until the next scan after the last one that had it."""
    if lens.as_of is None:
        return set()
    own, others = descriptions.c, descriptions.alias()
    next_scan = (
        select(func.min(measurements.c.at))
        .join(others, others.c.dataset_id == measurements.c.dataset_id)
        .where(others.c.scope_id == own.scope_id, measurements.c.at > own.at)
        .scalar_subquery()
    )
    query = (
        select(own.dataset_id, own.scope_id)
        .join(scopes, scopes.c.id == own.scope_id)
        .where(scopes.c.environment == lens.environment, own.at < scopes.c.described_at)
        .where(func.coalesce(next_scan, scopes.c.described_at) > lens.as_of)
    )
    return {key for key, scope in lens.connection.execute(query) if scope not in lens.rights.hidden_scopes}
