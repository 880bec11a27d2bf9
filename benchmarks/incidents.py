"""Injects faults into real dbt runs, and counts how often `lineal incident` ranks the true cause first.

    python -m benchmarks.incidents [--days 29] [--only FAULT/LANE/LEVEL ...] [--keep FOLDER]

Each incident is the day after the same healthy history, with one fault and three harmless changes. It is
asked about at the dashboard and at the mart's column, and counts if both name the true dataset first.
`--keep` saves what the runs observed, so that a second measurement needs no dbt.
"""

import argparse
import random
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import product
from pathlib import Path

from benchmarks.incident_project import (
    DAY,
    FAULTS,
    FIRST_DAY,
    LANES,
    LEVELS,
    Day,
    Project,
    add_harmless_changes,
)
from lineal.analysis.lens import Lens
from lineal.emit import encode
from lineal.ingest.parsing import parse_observation
from lineal.ingest.writer import ingest
from lineal.model.incident import Incident
from lineal.model.observation import Observation
from lineal.questions.incidents import get_incident
from lineal.settings import Settings
from lineal.store.database import Store

# A view holds no rows that could be lost or stale.
_IMPOSSIBLE = ("half-load/payments/stg", "stale/payments/stg")
INCIDENTS = [name for each in product(FAULTS, LANES, LEVELS) if (name := "/".join(each)) not in _IMPOSSIBLE]
TUNED_ON = [f"{fault}/orders/{level}" for fault in FAULTS for level in ("raw", "int")]
"""The ranking was developed against these. The others are held out."""
HARMLESS_DAYS = [f"harmless/{number}" for number in range(4)]


class Trial:
    def __init__(self, folder: Path, days: int, freshness: bool) -> None:
        self._folder, self.days, self._freshness = folder, days, freshness

    @cached_property
    def _project(self) -> Project:
        return Project(self._folder / "project")

    @cached_property
    def history(self) -> list[Observation]:
        def live() -> list[Observation]:
            days = (self._project.live(day, Day(), freshness=self._freshness) for day in range(self.days))
            return [each for day in days for each in day]

        return self._kept("history", live)

    def next_day(self, name: str) -> list[Observation]:
        day, chance = Day(), random.Random(name)
        fault, *place = name.split("/")
        if fault in FAULTS:
            FAULTS[fault](day, place[0], place[1], chance)
        add_harmless_changes(day, chance)
        return self._kept(
            name, lambda: self._project.live_and_forget(self.days, day, freshness=self._freshness)
        )

    def _kept(self, name: str, live: Callable[[], list[Observation]]) -> list[Observation]:
        path = self._folder / f"{name.replace('/', '.')}.jsonl"
        if not path.exists():
            path.write_bytes(b"\n".join(map(encode, live())))
        return [*map(parse_observation, path.read_bytes().splitlines())]


def true_cause(name: str) -> str:
    fault, lane, level = name.split("/")
    if level == "raw":
        return "shop.raw.customers" if fault == "fan-out" else f"shop.raw.{lane}"
    return f"shop.main.{level}_{lane}"


def reports(
    home: Path, observations: list[Observation], day: int, names: list[str], profiled: bool
) -> list[Incident]:
    """Store the observations, and ask at noon."""
    with Store(Settings(home=home)) as store:
        for observation in observations:
            if profiled or observation.source == "dbt":
                ingest(store, observation)
        with store.read() as connection:
            lens = Lens(connection, as_of=FIRST_DAY + (day + 0.5) * DAY)
            return [get_incident(lens, name) for name in names]


def measure(trial: Trial, names: list[str], scratch: Path, profiled: bool) -> None:
    print("With daily profiles" if profiled else "With the dbt hook alone")
    healthy = scratch / f"healthy-{profiled}"
    reports(healthy, trial.history, 0, [], profiled)
    quiet = [reports(healthy, [], day, ["board"], profiled)[0] for day in range(trial.days)]
    right, asked = Counter[str](), Counter[str]()
    for name in names:
        home = shutil.copytree(healthy, scratch / f"{name}-{profiled}")
        starts = ["board", f"kpis.{'payments' if 'payments' in name else 'orders'}_total"]
        found = reports(home, trial.next_day(name), trial.days, starts, profiled)
        if name in HARMLESS_DAYS:
            quiet += found[:1]
            continue
        first = [each.causes[0].name if each.causes else "nothing" for each in found]
        group = "tuned on" if name in TUNED_ON else "held out"
        asked[group] += 1
        right[group] += set(first) == {true_cause(name)}
        if set(first) != {true_cause(name)}:
            print(f"  missed {name}: named {' and '.join(dict.fromkeys(first))}")
    for group, count in asked.items():
        print(f"  {group}: the true cause is first in {right[group]} of {count}")
    accusing = [each for each in quiet if each.causes]
    print(f"  healthy days that accuse something: {len(accusing)} of {len(quiet)}")
    for each in accusing:
        print(f"    {each.until:%a %d %b}: {each.causes[0].name}: {each.causes[0].summary}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=29)
    parser.add_argument("--only", nargs="+", choices=INCIDENTS + HARMLESS_DAYS, metavar="FAULT/LANE/LEVEL")
    parser.add_argument("--no-freshness", action="store_true", help="Leave out `dbt source freshness`.")
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        trial = Trial(folder, arguments.days, not arguments.no_freshness)
        for profiled in (True, False):
            measure(trial, arguments.only or INCIDENTS + HARMLESS_DAYS, Path(scratch), profiled)


if __name__ == "__main__":
    main()
