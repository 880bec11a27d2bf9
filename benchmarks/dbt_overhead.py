"""CPU that Lineal's hook and OpenLineage's `dbt-ol` each add to `dbt build`.

    python -m benchmarks.dbt_overhead --models 200 --rounds 3

Whole builds vary by more than either tool adds, so each tool's share is metered inside a real build.
Lineal's is its import, its event callback and dbt's running of the on-run-end line. `dbt-ol`'s is its own
process, without the dbt that it starts, writing events to a file. Needs the package openlineage-dbt.
"""

import argparse
import atexit
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.dbt_project import write_project

GOAL = 0.5
METER_FILE = "metered-seconds"


def metered_lineal() -> None:
    from dbt.cli.main import cli
    from dbt.task.run import RunTask

    start = time.process_time()
    import dbt_hooks

    [plugin] = dbt_hooks.plugins
    spent = [time.process_time() - start]

    def metered(function: Callable[..., Any], clock_for: Callable[..., Callable[[], float]]) -> Any:
        def call(*arguments: Any) -> Any:
            clock = clock_for(*arguments)
            start = clock()
            try:
                return function(*arguments)
            finally:
                spent.append(clock() - start)

        return call

    # Other threads build models while events fire, but at the end every busy thread is the hook's.
    plugin.__call__ = metered(
        plugin.__call__,
        lambda _, event: time.process_time if event.info.name == "CommandCompleted" else time.thread_time,
    )
    RunTask.safe_run_hooks = metered(RunTask.safe_run_hooks, lambda *_: time.process_time)
    atexit.register(lambda: Path(METER_FILE).write_text(str(sum(spent))))
    cli(["build", "--quiet"])


def metered_dbt_ol() -> None:
    atexit.register(lambda: Path(METER_FILE).write_text(str(time.process_time())))
    from openlineage.dbt import main

    sys.argv = ["dbt-ol", "build", "--quiet"]
    sys.exit(main())


def build(folder: Path, tool: str) -> tuple[float, float]:
    """CPU seconds of the tool, and of the whole command."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(Path(__file__).resolve().parent.parent),
        "DO_NOT_TRACK": "1",
        "LINEAL_HOME": str(folder / "lineal"),
        "OPENLINEAGE__TRANSPORT": json.dumps(
            {"type": "file", "log_file_path": "events.jsonl", "append": True}
        ),
    }
    before = _children_cpu()
    command = [sys.executable, "-m", "benchmarks.dbt_overhead", "--meter", tool]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return float((folder / METER_FILE).read_text()), _children_cpu() - before


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def check_both_reported(root: Path, models: int) -> None:
    observation = json.loads(max((root / "lineal" / "lineal" / "inbox").glob("*.json")).read_bytes())
    with_columns = sum(
        "columns" in report and "model." in report["run"] for report in observation["datasets"]
    )
    events = [json.loads(line) for line in (root / "dbt-ol" / "events.jsonl").read_text().splitlines()]
    outputs = {output["name"] for event in events for output in event.get("outputs") or ()}
    if not with_columns == len(outputs) == models:
        sys.exit(f"Of {models} models, Lineal reported {with_columns} and dbt-ol {len(outputs)}.")


def compare(models: int, rounds: int) -> float:
    samples: dict[str, list[tuple[float, float]]] = {"lineal": [], "dbt-ol": []}
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        for tool in samples:
            write_project(root / tool, models, hook=tool == "lineal")
        for _ in range(rounds):
            for tool, taken in samples.items():
                taken.append(build(root / tool, tool))
        check_both_reported(root, models)
    added = {}
    for tool, taken in samples.items():
        own, whole = zip(*taken, strict=True)
        added[tool] = statistics.median(own)
        spread, total = f"{min(own):.3f} to {max(own):.3f}", statistics.median(whole)
        print(f"{tool:7} adds {added[tool]:.3f} CPU s ({spread}); the whole command takes {total:.1f}")
    return added["lineal"] / added["dbt-ol"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--meter", choices=["lineal", "dbt-ol"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.meter:
        {"lineal": metered_lineal, "dbt-ol": metered_dbt_ol}[options.meter]()
    else:
        ratio = compare(options.models, options.rounds)
        print(f"ratio {ratio:.3f} (goal: at most {GOAL})")
        sys.exit(ratio > GOAL)
