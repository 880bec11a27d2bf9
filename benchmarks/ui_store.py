"""Fills a store for the UI's benchmark: a large dbt project, a much-read table and a wide one."""

import time
from pathlib import Path

from benchmarks.dbt_project import REFERENCE, generate
from lineal.ingest.writer import ingest
from lineal.settings import Settings
from lineal.store.database import Store
from tests.support.observations import HOUR, START, project, task_run

DAGS = """
from airflow.sdk import DAG, BaseOperator

for name in ("team", "whole", "hub", "wide"):
    with DAG(name, schedule=None):
        BaseOperator(task_id="run")
"""
TEAM_MODELS = 50
WIDTH = 1000


def fill(home: Path, models: int) -> None:
    """The DAG `whole` runs every model, and `team` a few. `hub` and `wide` each write one table."""
    hour = (time.time() - START) // HOUR - 1
    relations = generate(models)
    sql = {each.name: REFERENCE.sub(r" \1 ", each.sql) for each in relations if each.sql}
    schemas = {each.name: ", ".join(map(" ".join, each.columns.items())) for each in relations}
    wide = ", ".join(f"c{number} int" for number in range(WIDTH))
    readers = {f"reader_{number}": "select id, amount from hub" for number in range(WIDTH)}
    whole = project(hour, sql, schemas=schemas, launched_by="whole.run")
    team = project(hour + 0.5, sql, launched_by="team.run")
    team.jobs = team.jobs[models * 3 // 5 :][:TEAM_MODELS]
    consumers = project(hour, readers | {"wide_copy": "select * from wide"})
    consumers.scope.key = consumers.scope.name = consumers.scope.project = "consumers"
    observations = [
        task_run(
            "hub.run",
            hour,
            "create table hub as select * from sales",
            schemas={"sales": "id int, amount int"},
        ),
        task_run(
            "wide.run", hour, "create table wide as select * from form", schemas={"form": wide, "wide": wide}
        ),
        *(whole, team, consumers),
    ]
    with Store(Settings(home=home)) as store:
        for observation in observations:
            ingest(store, observation)
