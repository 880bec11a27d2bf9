"""`lineal ingest dbt` as a whole process: against dbt-colibri, as projects grow, and when little changed.

    python -m benchmarks.ingest --colibri PYTHON [--models 200 500 5000] [TARGET_DIR ...]

PYTHON is an interpreter with dbt-colibri installed. It is run through its classes, since its command
contacts the network, and writes its lightest report.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

COLIBRI = """
import sys
from dbt_colibri.lineage_extractor.extractor import DbtColumnLineageExtractor
from dbt_colibri.report.generator import DbtColibriReportGenerator
extractor = DbtColumnLineageExtractor(sys.argv[1] + "/manifest.json", sys.argv[1] + "/catalog.json")
DbtColibriReportGenerator(extractor, light_mode=True, disable_telemetry=True).generate_report(sys.argv[2])
"""


@dataclass(order=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float
    """Of the largest process."""

    def __str__(self) -> str:
        return f"{self.wall:6.2f} s wall {self.cpu:6.2f} s CPU {self.megabytes:5.0f} MB"


def measure(command: list[object], **variables: object) -> Cost:
    environment = os.environ | {"DO_NOT_TRACK": "1"} | {name: str(value) for name, value in variables.items()}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), env=environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def ingest(target: Path, home: Path) -> Cost:
    return measure([Path(sys.executable).with_name("lineal"), "ingest", "dbt", target], LINEAL_HOME=home)


def compare(title: str, target: Path, colibri: str, rounds: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        homes = [Path(folder, str(number)) for number in range(rounds)]
        pairs = [(ingest(target, home), measure([colibri, "-c", COLIBRI, target, home])) for home in homes]
        cold, peer = (min(costs) for costs in zip(*pairs, strict=True))
        again = min(ingest(target, home) for home in homes)
    print(title)
    print(f"  dbt-colibri {peer}")
    ratios = f"{cold.wall / peer.wall:.2f} of its wall time, {cold.cpu / peer.cpu:.2f} of its CPU"
    print(f"  cold        {cold}   {ratios}")
    print(f"  unchanged   {again}   {cold.wall / again.wall:.1f} times faster than cold", flush=True)
    return cold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", type=Path)
    parser.add_argument("--colibri", required=True)
    parser.add_argument("--models", nargs="*", type=int, default=[200, 500, 5000])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for target in arguments.targets:
        nodes = json.loads((target / "manifest.json").read_bytes())["nodes"]
        models = sum(key.startswith("model.") for key in nodes)
        compare(f"{target.name}, {models} models", target, arguments.colibri, arguments.rounds)
    costs = {}
    for models in arguments.models:
        with tempfile.TemporaryDirectory() as folder:
            # In a process of its own, as a child's peak memory starts from its parent's.
            measure([sys.executable, "-m", "benchmarks.dbt_project", "artifacts", folder, "--models", models])
            costs[models] = compare(
                f"generated, {models} models", Path(folder), arguments.colibri, arguments.rounds
            )
    if {500, 5000} <= costs.keys():
        print(f"5,000 models take {costs[5000].wall / costs[500].wall:.1f} times as long as 500")


if __name__ == "__main__":
    main()
