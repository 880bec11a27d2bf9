"""Tasks whose code does not tell all."""

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.sdk import DAG, task

SQL = {
    "dated": "create table events_{{ ds_nodash }} as select id from orders",
    "named_by_xcom": "create table {{ ti.xcom_pull('pick') }} as select id from orders",
    "branching": "select {% if dag_run.conf.full %} id {% else %} day {% endif %} from orders",
    "undefined": "select {{ nonsense }} from orders",
    "malformed": "select 1\n{% if %}",
    "no_file": "sql/missing.sql",
    "no_variable": "select id from {{ var.value.absent }}",
    "querying": "select id from {{ ask() }}",
}


def ask():
    return SqliteHook("shop").get_first("select 'orders'")[0]


with DAG("awkward", default_args={"conn_id": "shop"}, user_defined_macros={"ask": ask}):

    @task
    def pick():
        raise AssertionError("a scan runs no task")

    for name, sql in SQL.items():
        SQLExecuteQueryOperator(task_id=name, sql=sql)
    SQLExecuteQueryOperator(task_id="no_connection", conn_id="absent", sql="select id from orders")
    secret = "select id from orders where key in ('{{ var.value.plain }}', 'hunter2-password')"
    SQLExecuteQueryOperator(task_id="secret", conn_id="vault", sql=secret)
    picked = pick()
    SQLExecuteQueryOperator(task_id="computed", sql=picked)
    SQLExecuteQueryOperator.partial(task_id="mapped_over_result").expand(sql=picked)
