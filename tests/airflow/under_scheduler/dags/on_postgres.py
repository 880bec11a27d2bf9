import os

from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.sdk import DAG, task

with DAG("on_postgres", default_args={"owner": "ana, ben"}):
    SQLExecuteQueryOperator(task_id="totals", conn_id="shop", sql="sql/totals.sql")

    SQLExecuteQueryOperator(
        task_id="through_temporary",
        conn_id="shop",
        sql=[
            "create temp table big as select id, amount from orders where amount > 15",
            "insert into big_orders select id, amount from big",
        ],
    )

    SQLExecuteQueryOperator(
        task_id="on_search_path",
        conn_id="shop",
        hook_params={"options": "-c search_path=archive,public"},
        sql='insert into "Old Orders" select id from orders',
    )

    GenericTransfer(
        task_id="transfer",
        source_conn_id="shop",
        destination_conn_id="notes",
        sql="select amount * 2, id from orders",
        destination_table="doubled",
        preoperator="delete from doubled",
        insert_args={"target_fields": ["twice", "order_id"]},
        page_size=2,
    )

    @task
    def with_hooks():
        hook = PostgresHook("shop")
        for number in range(250):
            hook.run("insert into audit values (%s)", parameters=[f"bound-value-{number}"])
        hook.insert_rows("copied", hook.get_records("select id from admin_users"))
        hook.run(f"create table secretive as select id from admin_users -- {hook.connection.password}")
        hook.copy_expert("copy orders to stdout", os.path.join(os.environ["DATA"], "orders.tsv"))

    with_hooks()
