import os

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

from airflow_plugin.operators.guard import SchemaGuardOperator

with DAG("load"):
    SQLExecuteQueryOperator(
        task_id="stage",
        conn_id="warehouse",
        sql="insert into staged select id, amount from orders where note <> 'hunter2'",
        queue="first",
    )

with DAG("transform"):
    SchemaGuardOperator(task_id="guard", conn_id="warehouse", table="staged", queue="second") >> BashOperator(
        task_id="dbt",
        bash_command="dbt run --no-send-anonymous-usage-stats",
        cwd=os.environ["PROJECT"],
        env={name: os.environ[name] for name in ("PATH", "WAREHOUSE_PORT", "DO_NOT_TRACK")},
        queue="second",
    )
