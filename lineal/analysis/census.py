"""Takes stock of an environment: what each asset and task has, and what it lacks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from sqlalchemy import select

from lineal.analysis.facts import DatasetFacts, describe
from lineal.analysis.lens import Lens, moment
from lineal.analysis.owners import Ownership
from lineal.analysis.readers import TEST_KINDS
from lineal.analysis.tasks import current_tasks, launching_tasks, task_gaps
from lineal.model.coverage import Lack
from lineal.model.flows import MANUAL
from lineal.model.identity import ASSETS
from lineal.model.reasons import NO_COLUMN_LINEAGE, SETTLED_REASONS
from lineal.store.ids import public_id
from lineal.store.tables import claim_columns, columns, dataset_edges, datasets, jobs, spans


@dataclass
class Item:
    """An asset, or a task that sent no lineage and so stands for assets that nobody can see."""

    name: str
    type: str
    id: str | None
    owners: list[str]
    dags: set[str]
    lacks: dict[Lack, str] = field(default_factory=dict)
    """With the reason for each."""
    is_orphan: bool = False
    is_final: bool = False
    unresolved: dict[str, str] = field(default_factory=dict)
    """Reasons by full name."""
    purpose: str | None = None
    """With `review_by`: of a manual step."""
    review_by: date | None = None


class Census:
    def __init__(self, lens: Lens) -> None:
        self._lens = lens
        self._facts = describe(lens, lens.present(lens.connection.scalars(select(datasets.c.id)).all()))
        self._ownership = Ownership(lens)
        self.tasks = current_tasks(lens)
        flows = self._flows()
        self._fed = {target for _, target, _ in flows}
        self._read = {source for source, _, _ in flows}
        self._traced = {target for _, target, opaque in flows if not opaque}

    def items(self) -> list[Item]:
        owners = self._ownership.of_datasets(self._facts.values())
        dags, unresolved = self._dags_of_jobs(), self._unresolved_columns()
        items = []
        for fact in self._facts.values():
            its_dags = {dag for job_id in fact.writers for dag in dags[job_id]}
            item = Item(fact.name, fact.type, public_id(fact.id), owners[fact.id], its_dags)
            item.unresolved = unresolved.get(fact.id) or self._gap_of_whole(fact)
            self._judge(item, fact)
            items.append(item)
        items += self._silent_tasks()
        for item in items:
            if not item.owners:
                item.lacks["owner"] = "It has no owner."
        return sorted(items, key=lambda item: (item.name, item.id or ""))

    def _judge(self, item: Item, fact: DatasetFacts) -> None:
        is_fed, is_read = fact.id in self._fed, fact.id in self._read
        item.is_orphan = not (is_fed or is_read)
        item.is_final = is_fed and not is_read and fact.type in ("table", "view")
        # A source has no writer, and SQL that reads no table has no gap: both are fully known.
        if not is_fed and fact.gap:
            item.lacks["lineage"] = f"Its inputs are not known ({fact.gap})."
        elif item.is_orphan and (not fact.writers or fact.instance == ASSETS):
            item.lacks["lineage"] = "Nothing feeds or reads it."
        if fact.type == MANUAL:
            properties = fact.description.get("properties", {})
            item.purpose, item.review_by = properties.get("reason"), _date(properties.get("review_by"))
            if item.review_by is None:
                item.lacks["review"] = "It has no review date."
            elif item.review_by < moment(self._lens.now).date():
                item.lacks["review"] = f"Its review was due on {item.review_by}."

    def _gap_of_whole(self, fact: DatasetFacts) -> dict[str, str]:
        # A task's outlet names a table whose columns dbt has already explained.
        is_explained = fact.gap == NO_COLUMN_LINEAGE and fact.id in self._traced
        return {fact.name: fact.gap} if fact.gap and not is_explained else {}

    def _flows(self) -> Sequence[Any]:
        """Source, target and opaqueness of each edge. A test consumes nothing."""
        edges = dataset_edges.c
        query = self._lens.held(select(edges.source_id, edges.target_id, edges.opaque), edges.claim_id)
        query = query.join(jobs, jobs.c.id == spans.c.job_id).where(jobs.c.kind.not_in(TEST_KINDS))
        return self._lens.connection.execute(query.where(edges.source_id != edges.target_id)).all()

    def _dags_of_jobs(self) -> dict[int, set[str]]:
        dags = defaultdict(set, {task.id: {task.dag_id} for task in self.tasks})
        writers = {job_id for fact in self._facts.values() for job_id in fact.writers}
        for job_id, tasks in launching_tasks(self._lens, writers).items():
            dags[job_id].update(task.dag_id for task in tasks)
        return dags

    def _unresolved_columns(self) -> dict[int, dict[str, str]]:
        reason = claim_columns.c.reason
        query = (
            select(columns.c.dataset_id, columns.c.name, reason, spans.c.job_id)
            .select_from(claim_columns)
            .join(columns, columns.c.id == claim_columns.c.column_id)
            .where(reason.not_in(list(filter(None, SETTLED_REASONS))))
        )
        found: dict[int, dict[str, str]] = defaultdict(dict)
        for dataset_id, name, why, job_id in self._lens.connection.execute(
            self._lens.held(query, claim_columns.c.claim_id)
        ):
            if job_id not in self._lens.rights.hidden_jobs:
                found[dataset_id][f"{self._facts[dataset_id].name}.{name}"] = why
        return found

    def _silent_tasks(self) -> list[Item]:
        tasks = {task.id: task for task in self.tasks}
        reasons = task_gaps(self._lens, tasks)
        owners = self._ownership.of_jobs(reasons)
        return [
            Item(tasks[key].name, "task", None, owners[key], {tasks[key].dag_id}, {"lineage": reason})
            for key, reason in reasons.items()
        ]


def _date(text: str | None) -> date | None:
    try:
        return date.fromisoformat(text or "")
    except ValueError:
        return None
