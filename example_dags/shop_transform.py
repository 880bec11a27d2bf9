"""Builds and tests the dbt project once every raw table has been loaded."""

from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from shop_assets import DAILY_SALES, RAW_TABLES

with DAG(
    "shop_transform",
    schedule=list(RAW_TABLES.values()),
    default_args={"owner": "analytics"},
    max_active_runs=1,
    tags=["shop"],
    doc_md=__doc__,
):
    BashOperator(
        task_id="dbt_build",
        bash_command="dbt build",
        cwd=str(Path(__file__).parent / "dbt"),
        outlets=[DAILY_SALES],
    )
