"""The share of assets that have lineage and an owner, and how it has moved."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import date, timedelta
from typing import Any

from lineal.analysis.census import Census, Item
from lineal.analysis.lens import Lens, moment
from lineal.analysis.owners import directory
from lineal.errors import InputError, NotFoundError
from lineal.model.coverage import Coverage, DailyShare, Gap, Listed, ManualStep, NamedShare
from lineal.model.flows import MANUAL
from lineal.store import bulk
from lineal.store.coverage_tables import coverage_days

TREND_DAYS = 90


def coverage(
    lens: Lens, *, dag: str | None = None, owner: str | None = None, record: bool = False
) -> Coverage:
    """Of the environment, one DAG or one owner. `record` keeps today's counts for the trend."""
    census = Census(lens)
    items = census.items()
    # Counts that leave out some DAGs are neither kept nor compared with those that do not.
    sees_all = not lens.rights.hidden_dags
    if record and sees_all:
        _record(lens, items)
    part = ""
    if dag and owner:
        raise InputError("Ask for the coverage of one DAG or of one owner, not both.")
    if dag:
        _require(dag, {task.dag_id for task in census.tasks}, "DAG")
        items, part = [item for item in items if dag in item.dags], f"dag:{dag}"
    elif owner:
        name = next(iter(directory(lens).parties([owner])), owner)
        _require(name, {each for item in items for each in item.owners}, "owner")
        items, part = [item for item in items if name in item.owners], f"owner:{name}"
    today = DailyShare(day=moment(lens.now).date(), **_counts(items))
    return _report(lens, items, [*(_earlier(lens, part, today.day) if sees_all else ()), today])


def _report(lens: Lens, items: list[Item], trend: list[DailyShare]) -> Coverage:
    return Coverage(
        **_counts(items),
        environment=lens.environment,
        gaps=[
            Gap(**_listing(item), missing=sorted(item.lacks), reason=" ".join(item.lacks.values()))
            for item in items
            if item.lacks
        ],
        by_dag=_shares(items, lambda item: item.dags),
        by_owner=_shares(items, lambda item: item.owners),
        trend=trend,
        orphans=[Listed(**_listing(item)) for item in items if item.is_orphan],
        silent_tasks=[
            Listed(**_listing(item), reason=item.lacks["lineage"]) for item in items if not item.id
        ],
        unresolved_columns=[
            Listed(name=name, type=item.type, id=item.id, owners=item.owners, reason=reason)
            for item in items
            for name, reason in sorted(item.unresolved.items())
        ],
        unconsumed=[Listed(**_listing(item)) for item in items if item.is_final],
        manual_steps=[
            ManualStep(
                **_listing(item),
                reason=item.purpose,
                review_by=item.review_by,
                overdue="review" in item.lacks,
            )
            for item in items
            if item.type == MANUAL
        ],
    )


def _listing(item: Item) -> dict[str, Any]:
    return {"name": item.name, "type": item.type, "id": item.id, "owners": item.owners}


def _counts(items: list[Item]) -> dict[str, Any]:
    return {"covered": sum(not item.lacks for item in items), "total": len(items)}


def _shares(items: list[Item], groups_of: Callable[[Item], Iterable[str]]) -> list[NamedShare]:
    """The least covered first."""
    groups = defaultdict(list)
    for item in items:
        for name in groups_of(item):
            groups[name].append(item)
    shares = [NamedShare(name=name, **_counts(members)) for name, members in groups.items()]
    return sorted(shares, key=lambda share: (share.percent, share.name))


def _require(name: str, known: Collection[str], noun: str) -> None:
    if name not in known:
        near = difflib.get_close_matches(name, known)
        advice = f"Did you mean: {', '.join(near)}?" if near else "`lineal coverage` lists those it knows."
        raise NotFoundError(f"Lineal knows no {noun} named {name!r}. {advice}")


def _record(lens: Lens, items: list[Item]) -> None:
    def parts(item: Item) -> list[str]:
        return ["", *(f"dag:{dag}" for dag in item.dags), *(f"owner:{owner}" for owner in item.owners)]

    day = moment(lens.now).date().isoformat()
    rows = [(lens.environment, each.name, day, each.covered, each.total) for each in _shares(items, parts)]
    bulk.upsert(lens.connection, coverage_days, rows)


def _earlier(lens: Lens, part: str, today: date) -> list[DailyShare]:
    days = coverage_days.c
    query = coverage_days.select().where(days.environment == lens.environment, days.part == part)
    query = query.where(days.day >= (today - timedelta(TREND_DAYS)).isoformat(), days.day < today.isoformat())
    return [DailyShare(**row._asdict()) for row in lens.connection.execute(query.order_by(days.day))]
