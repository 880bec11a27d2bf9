"""Short ways to write observations of a small warehouse."""

import time

from lineal.analysis.drift import drift_events
from lineal.analysis.export import export
from lineal.analysis.lens import Lens
from lineal.ingest.writer import ingest
from lineal.model import identity
from lineal.model.observation import (
    Code,
    Column,
    DatasetReport,
    JobReport,
    Lineage,
    Observation,
    Run,
    Scope,
    Statement,
    TaskTry,
)

WAREHOUSE = "postgres://warehouse:5432"
HOUR = 3600
DAY = 24 * HOUR
START = time.time() // HOUR * HOUR - 10 * DAY


def table(name, instance=WAREHOUSE):
    return identity.table(instance, "shop", "public", name)


def statement(sql, instance=WAREHOUSE, **more):
    return Statement(sql, instance, "shop", ["public"], **more)


def columns(text):
    """`"id int, note text"` as columns."""
    return [Column(*part.split(None, 1)) for part in text.split(", ")]


def task_run(name, hour, *sql, schemas=None, version="v1", state="success", evidence="complete", **lineage):
    """A try of the task `dag.task`, which ended `hour` hours after the start."""
    dag_id, task_id = name.split(".")
    at, run_id = START + hour * HOUR, f"run-{hour}"
    statements = [statement(each) if isinstance(each, str) else each for each in sql]
    run = Run(
        f"{name}@{hour}", state, run_id, at - 1, at, TaskTry(dag_id, task_id, run_id, 1), commit=f"c{hour}"
    )
    code = Code(version, "sql", ";\n".join(each.sql for each in statements))
    job = JobReport(
        task_id, name, "task", code=code, run=run, lineage=Lineage(evidence, statements, **lineage)
    )
    reports = [DatasetReport(table(key), columns(text), run=run.key) for key, text in (schemas or {}).items()]
    return Observation("airflow", at, Scope(f"airflow:{dag_id}", dag_id, dag_id), [job], reports)


def dag_listing(dag_id, hour, *task_ids):
    return Observation(
        "airflow", START + hour * HOUR, Scope(f"airflow:{dag_id}", dag_id, dag_id, members=[*task_ids])
    )


def project(hour, models, *, target="prod", schemas=None, launched_by=None):
    """A dbt project whose models, given as `{name: sql}` in dependency order, were all built."""
    at = START + hour * HOUR
    task = TaskTry(*launched_by.split("."), f"run-{hour}") if launched_by else None
    jobs = []
    for name, sql in models.items():
        inputs = [table(word) for word in sql.split() if word in models]
        lineage = Lineage("complete", [statement(sql, target=table(name), inputs=inputs, variant="full")])
        run = Run(f"{name}@{hour}", "success", f"invocation-{hour}", at - 1, at, task)
        code = Code(sql, "sql", sql, shown_as_written=True)
        jobs.append(JobReport(name, f"shop.{name}", "model", code=code, run=run, lineage=lineage))
    reports = [
        DatasetReport(table(key), columns(text), run=f"{key}@{hour}") for key, text in (schemas or {}).items()
    ]
    return Observation(
        "dbt", at, Scope(f"shop:{target}", "shop", None, "shop", target, members=[*models]), jobs, reports
    )


def store_all(store, *observations):
    return [ingest(store, observation) for observation in observations][-1]


def ask(store, question, *arguments, environment="prod", as_of=None, **options):
    with store.read() as connection:
        return question(Lens(connection, environment, as_of=as_of), *arguments, **options)


def short(name):
    return name.removeprefix("shop.public.")


def flows(store, **where):
    """Every direct column edge, as `"source -> target"`."""
    return {
        f"{short(source)} -> {short(dataset.name)}.{column.name}"
        for dataset in ask(store, export, **where).datasets
        for column in dataset.columns
        for source in column.direct
    }


def inputs(store, **where):
    return {short(each.name): [*map(short, each.inputs)] for each in ask(store, export, **where).datasets}


def changes(store):
    events = reversed(ask(store, drift_events))
    return sorted(
        (short(each.dataset), each.column, each.change, each.before, each.after, each.run) for each in events
    )
