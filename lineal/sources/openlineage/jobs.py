"""Reports what the events of a run add up to, as a job in the scope where Lineal's own capture would look."""

from dataclasses import replace

from lineal.model.observation import DatasetReport, JobReport, Lineage, Run, RunState, Scope, TaskTry
from lineal.sources.openlineage import DBT_SCOPE
from lineal.sources.openlineage.events import Event
from lineal.sources.openlineage.merging import FINAL_TYPES, job_type, parent_of, run_key
from lineal.sources.openlineage.sql import code_of, statement_of
from lineal.sources.openlineage_datasets import DatasetFacts, Json, facet, read_datasets

_STATES: dict[str | None, RunState] = {"COMPLETE": "success", "FAIL": "failed", "ABORT": "failed"}
_DBT_KINDS = ("MODEL", "SEED", "SNAPSHOT", "TEST")
# Airflow's owner when nobody is named, and the same once it has masked a password of that spelling.
_NOBODY = ("", "airflow", "***")


def dbt_run(event: Event) -> Json:
    given = facet(event.get("run") or {}, "dbt_run")
    return given if given.get("project_name") and given.get("invocation_id") else {}


def own_task(event: Event) -> TaskTry | None:
    """The try of an Airflow task that the event is about."""
    airflow = facet(event.get("run") or {}, "airflow")
    dag, dag_run, task, attempt = (
        airflow.get(part) or {} for part in ("dag", "dagRun", "task", "taskInstance")
    )
    dag_id, task_id, run_id = dag.get("dag_id"), task.get("task_id"), dag_run.get("run_id")
    if not (dag_id and task_id) and job_type(event) == ("AIRFLOW", "TASK"):
        name, parent = event["job"]["name"], parent_of(event)
        dag_id = parent["job"]["name"] if parent else name.partition(".")[0]
        task_id = name.removeprefix(f"{dag_id}.")
    if not (dag_id and task_id):
        return None
    index = attempt.get("map_index")
    run_id = run_id or _run_id(event)
    return TaskTry(dag_id, task_id, run_id, attempt.get("try_number"), None if index == -1 else index)


def scope_of(event: Event) -> Scope:
    if not event.get("job"):
        return Scope("openlineage:datasets", "datasets")
    if task := own_task(event):
        return Scope(f"airflow:{task.dag_id}", task.dag_id, task.dag_id)
    if dbt := dbt_run(event):
        return Scope(DBT_SCOPE + dbt["project_name"], dbt["project_name"])
    namespace = event["job"].get("namespace") or "default"
    if job_type(event)[0] == "SPARK":
        application = event["job"]["name"].partition(".")[0]
        return Scope(f"openlineage:spark:{namespace}/{application}", application)
    return Scope(f"openlineage:jobs:{namespace}", namespace)


def source_of(event: Event) -> str:
    integration = job_type(event)[0].lower() if event.get("job") else ""
    return f"openlineage/{integration}" if integration.isalnum() else "openlineage"


def is_mere_parent(event: Event) -> bool:
    """A DAG, a Spark application or a dbt command, whose children do the work."""
    has_data = event.get("inputs") or event.get("outputs")
    is_parent = job_type(event) in (("AIRFLOW", "DAG"), ("SPARK", "APPLICATION"), ("DBT", "JOB"))
    return bool(event.get("awaitsParent") or (is_parent and not has_data))


def datasets_of(event: Event, side: str) -> list[Json]:
    """dbt also lists ephemeral models, and a table for each test's failures, though neither exists."""
    if side == "outputs" and job_type(event) == ("DBT", "TEST"):
        return []
    return [
        dataset
        for dataset in event.get(side) or ()
        if (facet(dataset, "dbt_model").get("config") or {}).get("materialized") != "ephemeral"
    ]


def lineage_time(event: Event) -> float:
    """What a run was only meant to do dates from its start, so that any word on its end comes later."""
    started_at = None if event.get("eventType") == "COMPLETE" else event.get("startedAt")
    return float(started_at or event["eventTime"])


def report(event: Event, launcher: TaskTry | None) -> tuple[JobReport, list[DatasetReport]]:
    job = job_of(event)
    job.run = run = _run(event, job.key, launcher)
    inputs, outputs = datasets_of(event, "inputs"), datasets_of(event, "outputs")
    entries = facet(event["job"], "lineage").get("entries") or ()
    facts = read_datasets(inputs, outputs, run.key if run else None, entries)
    job.code, job.lineage = code_of(event), _lineage(event, facts)
    if job.kind == "test":
        job.subject = facts.inputs[0] if len(facts.inputs) == 1 else None
    # Without a catalog, dbt gives the documented columns as the schema. A run that failed changed none.
    has_schemas = job_type(event)[0] != "DBT" and _took_effect(event)
    measured = [
        replace(each, at=event["eventTime"], columns=each.columns if has_schemas else None, description=None)
        for each in facts.reports
    ]
    return job, measured


def job_of(event: Event) -> JobReport:
    name, (integration, kind) = event["job"]["name"], job_type(event)
    job = JobReport(name, name, "job", operator=integration.title() or None)
    if ownership := facet(event["job"], "ownership"):
        job.owners = [each["name"] for each in ownership.get("owners") or () if each["name"] not in _NOBODY]
    node = facet(event["job"], "dbt_node")
    if task := own_task(event):
        job.key, job.name, job.kind = task.task_id, f"{task.dag_id}.{task.task_id}", "task"
        job.operator = None
    elif integration == "DBT" and kind in _DBT_KINDS:
        job.kind = kind.lower()
        if node.get("unique_id"):
            # dbt-ol names one model differently under `run` and `build`.
            job.key = f"{job.kind}:{node.get('database')}.{node.get('schema')}:{node['unique_id']}"
            job.name = node["unique_id"].partition(".")[2] or name
    return job


def _run(event: Event, job_key: str, launcher: TaskTry | None) -> Run | None:
    kind = event.get("eventType")
    if not run_key(event) and kind not in FINAL_TYPES:
        return None
    task, run_id = own_task(event), _run_id(event)
    return Run(
        key=task.relayed_key() if task else f"{run_id}:{job_key}",
        state=_STATES.get(kind, "running"),
        name=task.run_id if task else dbt_run(event).get("invocation_id", run_id),
        started_at=event.get("startedAt"),
        ended_at=event["eventTime"] if kind in FINAL_TYPES else None,
        task=task or launcher,
        commit=facet(event["job"], "sourceCodeLocation").get("version"),
        error="Aborted" if kind == "ABORT" else None,
    )


def _run_id(event: Event) -> str:
    return (event.get("run") or {}).get("runId") or f"{event['eventTime']:.6f}"


def _took_effect(event: Event) -> bool:
    """A stream works without ever completing, and an event with no run and no type states a fact."""
    kind = event.get("eventType")
    is_stream = facet(event["job"], "jobType").get("processingType") in ("STREAMING", "SERVICE")
    return kind == "COMPLETE" or is_stream or (kind in (None, "OTHER") and not run_key(event))


def _lineage(event: Event, facts: DatasetFacts) -> Lineage | None:
    if not (facts.inputs or facts.outputs):
        return None
    lineage = Lineage(
        "complete" if _took_effect(event) else "intended",
        inputs=facts.inputs,
        outputs=facts.outputs,
        mappings=facts.mappings,
        notes=facts.notes,
        second_hand=True,
        at=lineage_time(event),
    )
    if statement := statement_of(event, facts):
        lineage.statements = [statement]
    return lineage
