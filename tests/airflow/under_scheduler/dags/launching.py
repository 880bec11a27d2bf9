import os
import shutil
from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset

PROJECT = Path(os.environ["DATA"], "project")

with DAG("launching"):
    # `env=` drops LINEAL_HOME along with everything else.
    BashOperator.partial(
        task_id="bash",
        cwd=str(PROJECT),
        inlets=[Asset("notes_arrived")],
        outlets=[Asset(name="by_bash", uri=f"duckdb://{PROJECT.parent}/store.duckdb/by_bash")],
        env={"DATA": os.environ["DATA"], "DO_NOT_TRACK": "1"},
    ).expand(bash_command=[f"env > ../bash.env; {shutil.which('dbt')} run --select by_bash"])

with DAG("in_a_container"):
    BashOperator(
        task_id="dbt",
        bash_command="AIRFLOW_CTX_LINEAL_HOME=$DATA/container LINEAL_HOME= dbt run --select by_bash",
        cwd=str(PROJECT),
    )
