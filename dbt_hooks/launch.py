"""What launched dbt: the Airflow task, and the commit of the project."""

import os
from dataclasses import dataclass
from pathlib import Path

from lineal.git import commit_of
from lineal.model.observation import TaskTry


@dataclass
class Launch:
    task: TaskTry | None = None
    commit: str | None = None


def airflow_task() -> TaskTry | None:
    dag_id, task_id, run_id, try_number, map_index = (
        os.environ.get(f"AIRFLOW_CTX_{name}", "")
        for name in ("DAG_ID", "TASK_ID", "DAG_RUN_ID", "TRY_NUMBER", "MAP_INDEX")
    )
    if not (dag_id and task_id and run_id):
        return None
    # Airflow's -1, for a task that is not mapped, is no decimal.
    numbers = (int(text) if text.isdecimal() else None for text in (try_number, map_index))
    return TaskTry(dag_id, task_id, run_id, *numbers)


def git_commit(project_dir: Path, unchanged_since: float | None = None) -> str | None:
    # By a file rather than the folder, since Cosmos runs in a temporary folder of links.
    return commit_of(project_dir / "dbt_project.yml", unchanged_since)
