"""Why a scan could not read a job's lineage."""

import json
from collections.abc import Collection

from sqlalchemy import exists, func, select

from lineal.analysis.lens import Lens
from lineal.store.tables import jobs, readings, runs, sightings


def code_gaps(lens: Lens, job_ids: Collection[int]) -> dict[int, str]:
    """For the jobs whose latest report is a scan's, of code that has not run well yet."""
    own = sightings.alias()
    latest = select(func.max(own.c.at)).where(own.c.job_id == jobs.c.id, own.c.at <= lens.now).correlate(jobs)
    has_run = exists().where(
        runs.c.job_id == jobs.c.id, runs.c.code_id == readings.c.code_id, runs.c.state == "success"
    )
    query = (
        select(jobs.c.id, readings.c.lineage)
        .select_from(jobs)
        .join(sightings, (sightings.c.job_id == jobs.c.id) & (sightings.c.at == latest.scalar_subquery()))
        .join(readings, readings.c.id == sightings.c.reading_id)
        .where(~sightings.c.from_run, ~has_run)
    )
    gaps = {
        job_id: json.loads(lineage).get("gap") for job_id, lineage in lens.fetch(query, jobs.c.id, job_ids)
    }
    return {job_id: f"Unknown until it runs: {gap}." for job_id, gap in gaps.items() if gap}
