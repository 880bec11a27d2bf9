"""The jobs that write a dataset, with their code and their latest runs."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import bindparam, func, select

from lineal.analysis.lens import Lens, held
from lineal.analysis.runs import recent_runs, summarise
from lineal.model.results import CodeView, JobDetail
from lineal.store.keys import one_of
from lineal.store.tables import claims, codes, jobs, measurements, readings, scopes, spans

_RUNS_SHOWN = 10
_STATEMENTS_SHOWN = 10

_JOBS = (
    select(jobs, scopes.c.name.label("scope"), scopes.c.dag_id)
    .join(scopes, scopes.c.id == jobs.c.scope_id)
    .where(one_of(jobs.c.id))
)
_SCHEDULE = (
    select(jobs.c.schedule)
    .join(scopes, scopes.c.id == jobs.c.scope_id)
    .where(scopes.c.dag_id == bindparam("dag"), jobs.c.key == bindparam("task"))
)
_SPANS = (
    held(select(claims.c.code_id, spans.c.job_id, spans.c.basis, spans.c.reading_id), claims.c.id)
    .where(claims.c.output_id == bindparam("dataset"))
    .order_by(spans.c.valid_from.desc())
)
_CODES = codes.select().where(one_of(codes.c.id))
_LINEAGES = select(readings.c.id, readings.c.lineage).where(one_of(readings.c.id))
_ROWS_WRITTEN = (
    select(measurements.c.run_id, func.sum(measurements.c.rows_written))
    .where(measurements.c.dataset_id == bindparam("dataset"), measurements.c.at >= bindparam("since"))
    .where(one_of(measurements.c.run_id))
    .group_by(measurements.c.run_id)
)


def may_read_code(lens: Lens, dag_id: str | None) -> bool:
    return dag_id is None or lens.rights.may_read_code(dag_id)


def writers_of(lens: Lens, dataset_id: int, job_ids: Collection[int]) -> dict[int, JobDetail]:
    by_job = defaultdict(list)
    for span in lens.run(_SPANS, dataset=dataset_id):
        by_job[span.job_id].append(span)
    return {job.id: _writer(lens, job, dataset_id, by_job[job.id]) for job in lens.rows(_JOBS, job_ids)}


def _writer(lens: Lens, job: Any, dataset_id: int, its_spans: list[Any]) -> JobDetail:
    its_runs = recent_runs(lens, job.id, _RUNS_SHOWN)
    launch = next((run for run in its_runs if run.dag_id), None)
    own_task = job.dag_id, job.key if job.dag_id else None
    dag_id, task_id = (launch.dag_id, launch.task_id) if launch else own_task
    schedule = job.schedule
    if not schedule and (dag_id, task_id) != own_task:
        schedule = lens.run(_SCHEDULE, dag=dag_id, task=task_id).scalar()
    readable = its_spans[:_STATEMENTS_SHOWN] if may_read_code(lens, dag_id) else []
    code = lens.rows(_CODES, [span.code_id for span in readable[:1]])
    rows_written = _rows_written(lens, dataset_id, its_runs)
    return JobDetail(
        name=job.name,
        kind=job.kind,
        operator=job.operator,
        scope=job.scope,
        dag_id=dag_id,
        task_id=task_id,
        schedule=schedule,
        owners=json.loads(job.owners or "[]"),
        code=CodeView.model_validate(code[0]._asdict()) if code else None,
        statements=_statements(lens, [span.reading_id for span in readable]),
        from_run=any(span.basis == "run" for span in its_spans),
        runs=[summarise(run, rows_written.get(run.id)) for run in its_runs],
    )


def _rows_written(lens: Lens, dataset_id: int, its_runs: list[Any]) -> dict[int, int]:
    since = min((run.at for run in its_runs), default=0)
    return dict(lens.rows(_ROWS_WRITTEN, [run.id for run in its_runs], dataset=dataset_id, since=since))


def _statements(lens: Lens, reading_ids: list[int]) -> list[str]:
    lineages = dict(lens.rows(_LINEAGES, reading_ids))
    texts = (each["sql"].strip() for key in reading_ids for each in json.loads(lineages[key])["statements"])
    return list(dict.fromkeys(texts))[:_STATEMENTS_SHOWN]
