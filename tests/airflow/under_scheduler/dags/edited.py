from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.sdk import DAG, task

SQL = "create table if not exists from_constant_v1 as select id from notes"


def helper():
    SqliteHook("notes").run(SQL)


with DAG("edited"):
    SQLExecuteQueryOperator(task_id="including", conn_id="notes", sql="{% include 'sql/included.sql' %}")
    SQLExecuteQueryOperator(
        task_id="renamed_v1",
        conn_id="notes",
        sql="create table if not exists by_task_v1 as select id from notes",
    )

    @task
    def calling():
        helper()

    @task
    def untouched():
        return None

    calling()
    untouched()
