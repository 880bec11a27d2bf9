"""A store with every feature's data. All that belongs to a hidden DAG has `secret` in its name."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

from lineal.analysis.alerts.notices import Audience
from lineal.analysis.alerts.outbox import alert
from lineal.analysis.chores import CHORES
from lineal.analysis.diff.review import review
from lineal.analysis.lens import Lens
from lineal.analysis.rights import Caller
from lineal.model.diff import Migration, Proposal
from lineal.model.observation import (
    ColumnNote,
    ColumnProfile,
    DatasetReport,
    Description,
    ForeignKey,
    JobReport,
    Lineage,
    Observation,
    Run,
    Scope,
    TaskTry,
)
from lineal.model.onlookers import QUERY_HISTORY, WAREHOUSE
from lineal.model.review import Push
from lineal.questions.changes import push_change
from lineal.sources.declared.observe import observe
from lineal.store.alert_tables import alert_watches
from tests.support.observations import HOUR, START, columns, project, statement, store_all, table, task_run

DECLARED = """
teams: [{name: finance, members: [{user: someone}]}]
annotations:
  - {match: mart, owner: finance, expected_columns: {y: int}}
  - {match: "*", column: "*email*", tags: [pii]}
glossary: [{name: Contact, definition: An address., columns: ["*.*email"]}]
assets: [{type: dashboard, name: Sales, owner: finance, depends_on: [mart.y, secrt_stage, secrt2_stage]}]
"""
LAST_HOUR = 238
OPEN_CODE = "x * 2"
YESTERDAY = datetime.fromtimestamp(START + 200 * HOUR, UTC).isoformat()


@dataclass
class User:
    only: frozenset | None = None
    code: bool = True
    caller = Caller("user", "someone")

    def readable_dags(self, dag_ids):
        return dag_ids if self.only is None else dag_ids & self.only

    def may_read_code(self, dag_id):
        return self.code and bool(self.readable_dags({dag_id}))


def build(store, folder):
    """The DAG `secret` feeds the DAG `open`, and reads from it, also through dbt."""
    (folder / "lineage.yml").write_text(DECLARED)
    with store.write() as connection:
        connection.execute(alert_watches.insert().values(environment="prod", since=START))
    copy = f"create table mart as select {OPEN_CODE} as y, email from raw"
    for hour, kind in ((100, "int"), (LAST_HOUR, "bigint")):
        store_all(store, task_run("open.copy", hour, copy, schemas={"mart": f"y {kind}, email text"}))
    add_hidden_dag(store, "secret", feeds="raw", reads="mart")
    store_all(store, observe(folder / "lineage.yml"))
    open_change(store, "pull-1", "alter table raw drop column x; alter table secret_stage drop secret_pay")
    do_chores(store)


def add_hidden_dag(store, dag, *, feeds, reads):
    source, stage, model = f"{dag}_source", f"{dag}_stage", f"{dag}_model"
    load = f"create table {stage} as select * from {source}"
    publish = f"create table {feeds} as select secret_pay as x, email from {stage} where secret_pay > {{}}"
    for hour, kind in ((99, "int"), (LAST_HOUR - 1, "bigint")):
        schema = f"secret_pay {kind}, email text"
        loaded = task_run(f"{dag}.secret_load", hour, load, schemas={source: schema, stage: schema})
        loaded.datasets[1].description = _description(source)
        loaded.datasets[1].profiles = [ColumnProfile("secret_pay", hour / 1000, hour)]
        loaded.datasets[1].row_count = hour**2
        published = task_run(
            f"{dag}.secret_publish",
            hour + 0.5,
            publish.format(hour),
            schemas={feeds: f"x {kind}, email text"},
            version=kind,
        )
        built = project(hour + 0.7, {model: f"select * from {reads}"}, launched_by=f"{dag}.secret_dbt")
        built.scope = Scope(f"{dag}:prod", f"{dag}_project", None, dag, "prod")
        built.jobs.append(_failing_test(dag, feeds, hour + 0.7))
        store_all(store, *map(_marked, (loaded, published, built)))
    export = f"create table {dag}_export as select email as secret_email from {reads}"
    broken = task_run(f"{dag}.secret_export", LAST_HOUR, export, "selec secret_typo(", state="failed")
    elsewhere = task_run(f"{dag}.secret_trial", LAST_HOUR, f"create table {dag}_trial as select 1 as a")
    elsewhere.scope.key, elsewhere.environment = f"airflow:{dag}:trial", f"{dag}_environment"
    store_all(store, _marked(broken), elsewhere, *_onlookers(stage, source))
    open_change(store, f"{dag}-pull", f"alter table {dag}_export drop column secret_email")


def _description(source):
    return Description(
        text="secret words",
        owners=["secret_team"],
        tags=["secret_tag"],
        columns=[ColumnNote("email", "secret note", ["pii"])],
        foreign_keys=[
            ForeignKey(["email"], table(source), ["email"]),
            ForeignKey(["email"], table("mart"), ["email"]),
        ],
    )


def _failing_test(dag, subject, hour):
    at = START + hour * HOUR
    run = Run(f"test@{hour}", "failed", "", at - 1, at, TaskTry(dag, "secret_dbt", ""), failures=7)
    lineage = Lineage("complete", [statement(f"select x from {subject}")])
    return JobReport("test", f"{dag}_test", "test", run=run, lineage=lineage, subject=table(subject))


def _marked(observation):
    for job in observation.jobs:
        job.owners, job.schedule = ["secret_owner"], "secret schedule"
        job.run.name = job.run.task.run_id = f"secret-run-{job.run.ended_at}"
        job.run.commit = "secret-commit"
    return observation


def _onlookers(stage, source):
    """The warehouse's catalog and its history of queries name the hidden tables too."""
    at = START + LAST_HOUR * HOUR

    def job(kind, name, sql):
        return JobReport(f"{name}:ana", name, kind, lineage=Lineage("complete", [statement(sql)]))

    queries = [
        job("write", f"insert {stage}", f"insert into {stage} select * from {source}"),
        job("reader", f"queries of {stage}", f"select secret_pay from {stage}"),
        job("write", "update mart", "update mart set y = 0"),
    ]
    schema = columns("secret_pay bigint, email text")
    scanned = [DatasetReport(table(stage), schema, description=Description("table", "secret comment"))]
    yield Observation(QUERY_HISTORY, at, Scope("queries", "the query history"), queries)
    yield Observation(WAREHOUSE, at, Scope("warehouse", "the warehouse"), datasets=scanned)


def open_change(store, key, sql):
    with store.write() as connection:
        lens = Lens(connection)
        diff = review(lens, Proposal(migration=Migration(sql=sql, dialect="postgres"))).diff()
        push_change(lens, Push(key=key, diff=json.loads(diff.model_dump_json())))


def do_chores(store):
    def refuse(*_):
        raise OSError("The mail server is down.")

    alert(store, Audience("http://localhost", by_slack=True), refuse)
    for chore in CHORES:
        chore.do(store)
