"""Tasks that handle secrets carelessly. Each secret holds `hunter2`."""

import os
from pathlib import Path

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset, task

STATEMENTS = {
    "connection": "update kept set note = '{{ conn.vault.password }}' -- {{ conn.vault.get_uri() }}",
    "variable": "insert into kept select id, name || '{{ var.value.ordinary }}' from people",
    "literals": "insert into kept select id, E'it\\'s hunter2-escaped' || $x$hunter2-dollar$x$ from people",
    "opaque": "create role visitor password 'hunter2-role'; do $$ begin perform 'hunter2-block'; end $$",
    "refused": "insert into kept select 'hunter2-refused'::int, name from people",
    "unparsable": "insert into (((kept 'hunter2-unparsable' from",
    "unclosed": "insert into kept select id, 'hunter2-unclosed from people",
}

with DAG("planted"):
    for name, sql in STATEMENTS.items():
        SQLExecuteQueryOperator(task_id=name, conn_id="vault", sql=sql)

    SQLExecuteQueryOperator(
        task_id="bound",
        conn_id="vault",
        sql="insert into kept select id, %(note)s from people",
        parameters={"note": "hunter2-bound"},
    )
    SQLExecuteQueryOperator(task_id="unreachable", conn_id="closed", sql="delete from away")

    @task(inlets=[Asset(name="signed", uri="s3://lake/people.csv?X-Amz-Signature=hunter2-signature")])
    def raising():
        PostgresHook("vault").insert_rows("kept", [(1, "hunter2-row")])
        raise ValueError("hunter2-exception")

    raising()

    BashOperator(
        task_id="dbt",
        bash_command="dbt build --vars '{word: hunter2-var}'",
        cwd=str(Path(os.environ["DATA"], "vault")),
        env={"WORD": "hunter2-environment"},
        append_env=True,
    )
