"""What launched dbt: the Airflow task, and the commit of the project."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from lineal.model.observation import TaskTry

_COMMIT = re.compile(r"[0-9a-f]{40,64}")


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
    """The commit that is checked out, if any, and if it already was at `unchanged_since`.

    Git's files are read directly: workers often lack the program, or own no checkout that it would trust.
    """
    try:
        # Cosmos runs in a temporary folder of links to the project's files.
        real_dir = (project_dir / "dbt_project.yml").resolve(strict=True).parent
        git_dir = next(
            folder / ".git" for folder in (real_dir, *real_dir.parents) if (folder / ".git").exists()
        )
        commit, files = _head(git_dir)
        if unchanged_since and any(file.stat().st_mtime > unchanged_since for file in files):
            return None
    except (OSError, RuntimeError, StopIteration, ValueError):
        return None
    return commit if _COMMIT.fullmatch(commit) else None


def _head(git_dir: Path) -> tuple[str, list[Path]]:
    """What HEAD points to, and the files that say so."""
    if git_dir.is_file():
        git_dir = git_dir.parent / _text(git_dir).removeprefix("gitdir: ")
    head = git_dir / "HEAD"
    if not (pointer := _text(head)).startswith("ref: "):
        return pointer, [head]
    branch = pointer.removeprefix("ref: ")
    if (git_dir / "commondir").exists():
        git_dir /= _text(git_dir / "commondir")
    if (loose := git_dir / branch).exists():
        return _text(loose), [head, loose]
    packed = git_dir / "packed-refs"
    return next(line.split()[0] for line in _text(packed).splitlines() if line.endswith(f" {branch}")), [
        head,
        packed,
    ]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8").strip()
