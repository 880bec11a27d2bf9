"""Short ways to write OpenLineage events about the warehouse of `tests.support.observations`."""

import uuid
from datetime import UTC, datetime

from sqlalchemy import select

from lineal.analysis.rights import Caller
from lineal.ingest.events import ingest_events
from lineal.sources.openlineage.events import check_event
from lineal.store import tables
from tests.support.observations import HOUR, START, WAREHOUSE


class Outsider:
    """May read every DAG but `shop`."""

    caller = Caller("user", "outsider")

    def readable_dags(self, dag_ids):
        return dag_ids - {"shop"}

    def may_read_code(self, dag_id):
        return False


def dataset(name, schema=None, columns=None, namespace=WAREHOUSE, **facets):
    """`schema` is like `"id int, note text"`, and `columns` like `{"id": ["orders.id"]}`."""
    if schema:
        pairs = (part.split() for part in schema.split(", "))
        facets["schema"] = {"fields": [{"name": column, "type": kind} for column, kind in pairs]}
    if columns:
        fields = {column: {"inputFields": list(map(_field, sources))} for column, sources in columns.items()}
        facets["columnLineage"] = {"fields": fields}
    return {
        "namespace": namespace,
        "name": f"shop.public.{name}" if namespace == WAREHOUSE else name,
        "facets": facets,
    }


def _field(source):
    name, column = source.split(".")
    return dataset(name) | {"field": column}


def run_id(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def event(kind, name, hour, inputs=(), outputs=(), run="1", run_facets=None, **job_facets):
    return {
        "eventType": kind,
        "eventTime": datetime.fromtimestamp(START + hour * HOUR, UTC).isoformat(),
        "run": {"runId": run_id(name + run), "facets": run_facets or {}},
        "job": {"namespace": "jobs", "name": name, "facets": job_facets},
        "inputs": [dataset(each) if isinstance(each, str) else each for each in inputs],
        "outputs": [dataset(each) if isinstance(each, str) else each for each in outputs],
    }


def parent(name, run="1"):
    return {"parent": {"run": {"runId": run_id(name + run)}, "job": {"namespace": "jobs", "name": name}}}


def job_type(integration, kind):
    return {"integration": integration, "jobType": kind, "processingType": "BATCH"}


def task_event(kind, name, hour, inputs=(), outputs=(), **job_facets):
    """What Airflow's provider says of `task_run(name, hour)`."""
    dag_id, task_id = name.split(".")
    airflow = {
        "dag": {"dag_id": dag_id},
        "dagRun": {"run_id": f"run-{hour}"},
        "task": {"task_id": task_id},
        "taskInstance": {"try_number": 1},
    }
    at = hour + (-1 if kind == "START" else 0.5) / HOUR
    facets = {"jobType": job_type("AIRFLOW", "TASK"), **job_facets}
    return event(kind, name, at, inputs, outputs, str(hour), {"airflow": airflow}, **facets)


def tell(store, *events):
    """One at a time, as over HTTP."""
    for each in events:
        ingest_events(store, [check_event(each)], None)


def runs(store):
    query = select(tables.jobs.c.name, tables.runs.c.state).join(
        tables.runs, tables.runs.c.job_id == tables.jobs.c.id
    )
    with store.read() as connection:
        return sorted(map(tuple, connection.execute(query)))


def everything_in(store):
    with store.read() as connection:
        return repr([connection.execute(table.select()).all() for table in tables.metadata.tables.values()])
