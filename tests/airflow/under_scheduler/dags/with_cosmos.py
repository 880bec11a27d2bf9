import os
from pathlib import Path

from airflow.sdk import DAG
from cosmos import ProfileConfig
from cosmos.operators.local import DbtRunLocalOperator

PROJECT = Path(os.environ["DATA"], "project")

with DAG("with_cosmos"):
    DbtRunLocalOperator(
        task_id="cosmos",
        project_dir=str(PROJECT),
        profile_config=ProfileConfig("project", "prod", profiles_yml_filepath=PROJECT / "profiles.yml"),
        select="by_cosmos",
        install_deps=False,
    )
