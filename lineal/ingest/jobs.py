"""Stores jobs, their code and their runs, merging the reports that speak of the same one."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import Connection, Table, select

from lineal.ingest.giving_way import give_way
from lineal.ingest.ids import code_id_of, job_id_of, run_id_of
from lineal.ingest.literals import storable_text
from lineal.ingest.names import dataset_of
from lineal.ingest.twins import settle_own
from lineal.model import identity
from lineal.model.observation import PASSING_STATES, JobReport, Observation, Run
from lineal.store import bulk
from lineal.store.ids import to_json
from lineal.store.tables import codes, jobs, launches, runs, spans

Record = dict[str, Any]


def record_jobs(connection: Connection, scoped: Sequence[tuple[Observation, int]], mask_key: bytes) -> None:
    """Each observation comes with its scope's id."""
    reports = [
        (job_id_of(scope_id, job.key), job, scope_id, observation.at)
        for observation, scope_id in scoped
        for job in observation.jobs
    ]
    _merge_into(connection, jobs, [_job(*each) for each in reports], _merge_jobs)
    _record_codes(connection, [each[:2] for each in reports], mask_key)
    ran = [_run(job_id, job, job.run, scope_id, at) for job_id, job, scope_id, at in reports if job.run]
    _merge_into(connection, runs, ran, _merge_runs)
    _record_launches(connection, [run for run in ran if run["task"]])
    settle_own(connection, scoped)


def _job(job_id: int, job: JobReport, scope_id: int, at: float) -> Record:
    return {
        "id": job_id,
        "scope_id": scope_id,
        "key": job.key,
        "name": job.name,
        "kind": job.kind,
        "reported_at": at,
        "operator": job.operator,
        "owners": None if job.owners is None else to_json(job.owners),
        "schedule": job.schedule,
        "subject_id": dataset_of(job.subject).id if job.subject else None,
        "subject_column": job.subject_column,
    }


def _run(job_id: int, job: JobReport, run: Run, scope_id: int, at: float) -> Record:
    task = run.task
    return {
        **vars(run),
        **(vars(task) if task else {}),
        "id": run_id_of(scope_id, run.key),
        "job_id": job_id,
        "dag_run_id": task.run_id if task else None,
        "at": run.started_at or run.ended_at or at,
        "reported_at": at,
        "sent_lineage": job.lineage is not None,
        "gap": job.lineage.gap if job.lineage else None,
        "code_id": code_id_of(job_id, job) or None,
    }


def _record_codes(connection: Connection, reports: list[tuple[int, JobReport]], mask_key: bytes) -> None:
    # Of a code's reports, one with lineage says most.
    ranked = sorted(reports, key=lambda report: bool(report[1].lineage))
    coded = {code_id_of(job_id, job): job for job_id, job in ranked if job.code}
    query = select(codes.c.id, codes.c.path, codes.c.first_line, codes.c.last_line, codes.c.text.is_not(None))
    stored = {code_id: tuple(rest) for code_id, *rest in bulk.fetch(connection, query, codes.c.id, coded)}
    rows = []
    for code_id, job in coded.items():
        assert job.code
        place = job.code.path, job.code.first_line, job.code.last_line
        known = stored.get(code_id)
        # The same code may move within its file.
        if known is None or (known[:3] != place and job.lineage) or (job.code.text and not known[3]):
            statements = job.lineage.statements if job.lineage else []
            dialect = identity.dialect_of(statements[0].instance) if statements else None
            rows.append(
                (code_id, job.code.language, storable_text(job.code, dialect or "", mask_key), *place)
            )
    bulk.upsert(connection, codes, rows)


def _record_launches(connection: Connection, ran: list[Record]) -> None:
    new = {(run["job_id"], run["dag_id"], run["task_id"]) for run in ran}
    new -= set(bulk.fetch(connection, launches.select(), launches.c.job_id, {row[0] for row in new}))
    bulk.insert_new(connection, launches, new)
    # What these jobs are known to build may now explain their task's outlets.
    built = bulk.fetch(connection, select(spans.c.claim_id), spans.c.job_id, {row[0] for row in new})
    give_way(connection, {row.claim_id for row in built})


def _merge_into(
    connection: Connection, table: Table, records: list[Record], merge: Callable[[Record, Record], Record]
) -> None:
    stored = bulk.fetch_by_id(connection, table, {record["id"] for record in records})
    merged = {row_id: row._asdict() for row_id, row in stored.items()}
    for record in records:
        known = merged.get(record["id"])
        merged[record["id"]] = merge(known, record) if known else record
    bulk.upsert(connection, table, bulk.in_column_order(table, merged.values()))


def _overlay(weaker: Record, stronger: Record) -> Record:
    return weaker | {name: value for name, value in stronger.items() if value is not None}


def _merge_jobs(*reports: Record) -> Record:
    return _overlay(*sorted(reports, key=lambda report: report["reported_at"]))


def _merge_runs(*reports: Record) -> Record:
    started_at = min((report["started_at"] for report in reports if report["started_at"]), default=None)

    def weight(report: Record) -> tuple[bool, bool, float]:
        # Airflow keeps a person's verdict on a running task, even if the task goes on to finish.
        overrules = report["manual"] and report["reported_at"] >= (started_at or 0)
        return report["state"] not in PASSING_STATES, overrules, report["reported_at"]

    merged = _overlay(*sorted(reports, key=weight))
    merged["started_at"] = started_at
    merged["at"] = merged["started_at"] or min(report["at"] for report in reports)
    for flag in ("manual", "executed", "sent_lineage"):
        merged[flag] = any(report[flag] for report in reports)
    return merged
