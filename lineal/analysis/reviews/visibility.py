"""Cuts a stored diff down to what a user may see. It was computed with a token, which sees everything."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import select

from lineal.analysis.facts import RESTRICTED, describe
from lineal.analysis.lens import Lens
from lineal.analysis.owners import owners_of
from lineal.analysis.rights import Rights
from lineal.analysis.tasks import launching_tasks
from lineal.model.diff import Diff
from lineal.model.impact import Affected, Unknown
from lineal.store.tables import claims, datasets, jobs, scopes, spans


def visible_part(lens: Lens, diff: Diff) -> Diff:
    if not lens.rights.hidden_dags:
        return diff
    reached: list[Affected | Unknown] = [*diff.affected, *diff.unknown]
    seen = _visible_names(lens, {*(each.name for each in reached), *(each.dataset for each in diff.changes)})
    unnamed = _hidden_owners(lens, {each.name for each in reached} & seen)
    listed = seen - {each.name for each in reached if unnamed[each.name].intersection(each.owners)}

    def is_seen(name: str) -> bool:
        return name in seen or name.rpartition(".")[0] in seen

    def masked(item: Affected | Unknown) -> dict[str, object]:
        path = [name if is_seen(name) else RESTRICTED for name in item.path]
        return {"path": path, "causes": list(filter(is_seen, item.causes))}

    affected = [each.model_copy(update=masked(each)) for each in diff.affected if each.name in listed]
    # A gap's reason may name the tables of a hidden job.
    unknown = [
        each.model_copy(update=masked(each) | {"reason": "a gap in lineage"})
        for each in diff.unknown
        if each.name in listed
    ]
    return Diff(
        changes=[each for each in diff.changes if each.dataset in seen],
        affected=affected,
        unknown=unknown,
        owners=sorted({owner for each in reached if each.name in listed for owner in each.owners}),
        truncated=diff.truncated,
    )


def without_unreadable_code(lens: Lens, diff: Diff) -> Diff:
    """An edit's expressions are code of the DAGs that write its dataset."""
    names = datasets_named(lens, {each.dataset for each in diff.changes})
    query = lens.held(
        select(claims.c.output_id, spans.c.job_id, scopes.c.dag_id).select_from(claims), claims.c.id
    )
    query = query.join(jobs, jobs.c.id == spans.c.job_id).join(scopes, scopes.c.id == jobs.c.scope_id)
    writers = lens.fetch(query, claims.c.output_id, names)
    launchers = launching_tasks(lens, {row.job_id for row in writers})
    dags: dict[int, set[str]] = defaultdict(set)
    for dataset_id, job_id, dag_id in writers:
        dags[dataset_id] |= {dag_id, *(task.dag_id for task in launchers.get(job_id, ()))} - {None}
    unreadable = {dag for dag in set().union(*dags.values()) if not lens.rights.may_read_code(dag)}
    closed = {
        names[dataset_id]
        for dataset_id, job_id, _ in writers
        if job_id in lens.rights.hidden_jobs or dags[dataset_id] & unreadable
    }
    changes = [
        each.model_copy(update={"before": None, "after": None})
        if each.dataset in closed and each.kind not in ("renamed", "retyped")
        else each
        for each in diff.changes
    ]
    return diff.model_copy(update={"changes": changes})


def _hidden_owners(lens: Lens, names: set[str]) -> dict[str, set[str]]:
    """By dataset, the owners that it has only through a hidden job that writes it."""
    facts = describe(lens, datasets_named(lens, names)).values()
    written = [fact for fact in facts if fact.writers & lens.rights.hidden_jobs]
    shown, whole = (owners_of(each, written) for each in (lens, replace(lens, rights=Rights())))
    return defaultdict(set, {fact.name: {*whole[fact.id]} - {*shown[fact.id]} for fact in written})


def _visible_names(lens: Lens, names: set[str]) -> set[str]:
    named = datasets_named(lens, names)
    rows = lens.fetch(select(jobs.c.id, jobs.c.name), jobs.c.name, names)
    return {
        *(named[dataset_id] for dataset_id in lens.present(named)),
        *(name for job_id, name in rows if job_id not in lens.rights.hidden_jobs),
    }


def datasets_named(lens: Lens, names: Collection[str]) -> dict[int, str]:
    endings = {name.lower()[::-1] for name in names}
    return dict(lens.fetch(select(datasets.c.id, datasets.c.name), datasets.c.ending, endings))
