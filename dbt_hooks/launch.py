"""What launched dbt: the Airflow task, and the commit of the project."""

from dataclasses import dataclass
from pathlib import Path

from lineal.git import commit_of
from lineal.model.observation import TaskTry


@dataclass
class Launch:
    task: TaskTry | None = None
    commit: str | None = None


def git_commit(project_dir: Path, unchanged_since: float | None = None) -> str | None:
    # By a file rather than the folder, since Cosmos runs in a temporary folder of links.
    return commit_of(project_dir / "dbt_project.yml", unchanged_since)
