"""Why a scan could not read a job's lineage."""

import json
from collections.abc import Collection

from sqlalchemy import bindparam, exists, func, select

from lineal.analysis.lens import Lens
from lineal.store.keys import one_of
from lineal.store.tables import jobs, readings, runs, sightings

_own = sightings.alias()
_LATEST = (
    select(func.max(_own.c.at))
    .where(_own.c.job_id == jobs.c.id, _own.c.at <= bindparam("now"))
    .correlate(jobs)
)
_HAS_RUN = exists().where(
    runs.c.job_id == jobs.c.id, runs.c.code_id == readings.c.code_id, runs.c.state == "success"
)
_ONLY_SCANNED = (
    select(jobs.c.id, readings.c.lineage)
    .select_from(jobs)
    .join(sightings, (sightings.c.job_id == jobs.c.id) & (sightings.c.at == _LATEST.scalar_subquery()))
    .join(readings, readings.c.id == sightings.c.reading_id)
    .where(one_of(jobs.c.id), ~sightings.c.from_run, ~_HAS_RUN)
)


def code_gaps(lens: Lens, job_ids: Collection[int]) -> dict[int, str]:
    """For the jobs whose latest report is a scan's, of code that has not run well yet."""
    rows = lens.rows(_ONLY_SCANNED, job_ids, now=lens.now)
    gaps = {job_id: json.loads(lineage).get("gap") for job_id, lineage in rows}
    return {job_id: f"Unknown until it runs: {gap}." for job_id, gap in gaps.items() if gap}
