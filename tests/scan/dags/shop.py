"""Tasks whose scan must agree with their run."""

from pathlib import Path

from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.sdk import DAG, Asset, task

WIDE = ", ".join(f"amount + {number} as amount_plus_{number}" for number in range(200))
HERE = Path(__file__).parent

with DAG("shop", default_args={"conn_id": "shop", "owner": "sales"}, params={"measure": "amount"}):

    @task(outlets=[Asset("s3://exports/orders")])
    def python():
        SqliteHook("shop").run("create table by_hook as select id from orders")
        return 0

    python() >> SQLExecuteQueryOperator(task_id="totals", sql="sql/totals.sql")
    SQLExecuteQueryOperator(task_id="wide", sql=f"create table wide as select {WIDE}, day from orders")
    SQLExecuteQueryOperator(
        task_id="split",
        sql=f"delete from recent where id < 0; insert into recent (id) select id from orders -- {HERE}",
        split_statements=True,
    )
    SQLExecuteQueryOperator.partial(
        task_id="mapped", sql="create table {{ params.name }} as select id from orders"
    ).expand(params=[{"name": "east"}, {"name": "west"}])
    SQLExecuteQueryOperator(
        task_id="by_variable",
        sql="create table {{ var.value.table }} as select id from orders",
    )
    GenericTransfer(
        task_id="transfer",
        source_conn_id="shop",
        sql="select id, amount from orders",
        destination_conn_id="archive",
        destination_table="kept",
        preoperator="create table kept (order_id int, value int)",
        insert_args={"target_fields": ["order_id", "value"]},
    )
