"""Who answers for a dataset."""

import json
from collections.abc import Collection

from sqlalchemy import select

from lineal.analysis.facts import DatasetFacts
from lineal.analysis.lens import Lens
from lineal.store.tables import jobs


def owners_of(lens: Lens, facts: Collection[DatasetFacts]) -> dict[int, list[str]]:
    """A dataset's own owners, or else those of the jobs that write it."""
    writers = {job_id for fact in facts for job_id in fact.writers} - lens.rights.hidden_jobs
    query = select(jobs.c.id, jobs.c.owners).where(jobs.c.owners.is_not(None))
    by_job = {job_id: json.loads(owners) for job_id, owners in lens.fetch(query, jobs.c.id, writers)}
    return {
        fact.id: sorted(
            set(fact.description.get("owners", ()))
            or {owner for job_id in fact.writers for owner in by_job.get(job_id, ())}
        )
        for fact in facts
    }
