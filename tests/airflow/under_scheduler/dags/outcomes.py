import os
import signal
import time
from datetime import timedelta
from pathlib import Path

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
from airflow.sdk import DAG, Asset, BaseOperator, task
from airflow.sdk.exceptions import AirflowSkipException

ONE_RETRY = {"retries": 1, "retry_delay": timedelta(0)}


def build(table):
    SqliteHook("notes").run(f"create table if not exists {table} as select id from notes")


class Deferring(BaseOperator):
    def execute(self, context):
        build("before_deferral")
        self.defer(trigger=TimeDeltaTrigger(timedelta(0)), method_name="resume")

    def resume(self, context, event):
        build("after_deferral")


with DAG("outcomes"):
    SQLExecuteQueryOperator.partial(task_id="mapped", conn_id="notes").expand(
        sql=[
            f"create table part_{name} as select id from notes where '{{{{ run_id }}}}' > ''" for name in "ab"
        ]
    )
    Deferring(task_id="deferred")
    EmptyOperator(task_id="empty")
    broken = SQLExecuteQueryOperator(
        task_id="broken", conn_id="notes", sql="insert into never_made select id from notes"
    )
    broken >> BashOperator(task_id="after_broken", bash_command="true")
    SQLExecuteQueryOperator(task_id="bad_template", conn_id="notes", sql="insert into {{ missing }} select 1")

    @task(**ONE_RETRY)
    def retried(ti):
        build(f"try_{ti.try_number}")
        if ti.try_number == 1:
            raise ValueError("a private detail")

    @task(**ONE_RETRY)
    def killed():
        os.kill(os.getpid(), signal.SIGKILL)

    @task(outlets=[Asset("never_updated")])
    def skipped():
        raise AirflowSkipException

    retried()
    killed()
    skipped()


with DAG("marked"):

    @task
    def holds_the_run_open():
        while not Path(os.environ["DATA"], "release").exists():
            time.sleep(0.2)

    BashOperator(task_id="while_running", bash_command="sleep 300")
    holds_the_run_open() >> BashOperator(task_id="before_running", bash_command="true")


# Paused, or the scheduler would join in.
with DAG("tested_locally", is_paused_upon_creation=True):

    @task
    def make(table):
        build(table)

    made = make.expand(table=["local_a", "local_b"])
    deferred = Deferring(task_id="deferred")
    environment = BashOperator(task_id="environment", bash_command="env > $DATA/local.env")
    made >> deferred >> environment >> EmptyOperator(task_id="empty")
