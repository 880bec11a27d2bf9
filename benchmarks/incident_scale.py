"""The CPU time of an incident report over 200 upstream datasets, in a store of a million columns.

    python -m benchmarks.incident_scale HOME [--columns 1000000]

The 200 have 20 columns each, all on the path, and five weeks of daily runs and profiles. The other columns
are copied, with their lineage, between tables that do not feed them. HOME is filled once and can be reused.
"""

import argparse
import random
import time
from pathlib import Path

from lineal.analysis.lens import Lens
from lineal.ingest.writer import ingest
from lineal.model import identity
from lineal.model.observation import (
    Code,
    Column,
    ColumnMapping,
    ColumnProfile,
    DatasetRef,
    DatasetReport,
    JobReport,
    Lineage,
    Observation,
    Run,
    Scope,
    Statement,
)
from lineal.questions.incidents import get_incident
from lineal.settings import Settings
from lineal.store.database import Store

WAREHOUSE = "postgres://localhost:5432"
DAY, FIRST_DAY, DAYS, TABLES = 86400, 1767571200, 39, 201
NAMES = [f"c{number}" for number in range(20)]


def table(name: str) -> DatasetRef:
    return identity.table(WAREHOUSE, "shop", "public", name)


def day_of_runs(day: int) -> Observation:
    """A binary tree of unions with `t0` at its root. On the last day, a source loses half its rows."""
    at, chance = FIRST_DAY + day * DAY, random.Random(day)
    observation = Observation("dbt", at, Scope("shop", "shop"))
    spoiled = {TABLES // 2**level - 1 for level in range(8)} if day == DAYS - 1 else set()
    for number in reversed(range(TABLES)):
        name, inputs = f"t{number}", [each for each in (2 * number + 1, 2 * number + 2) if each < TABLES]
        sql = " union all ".join(f"select {', '.join(NAMES)} from t{each}" for each in inputs)
        statements = [Statement(sql, WAREHOUSE, "shop", ["public"], target=table(name))] if sql else []
        run = Run(f"{name}@{day}", "success", f"day-{day}", at - 60, at)
        lineage = Lineage("complete", statements, outputs=[table(name)])
        observation.jobs.append(
            JobReport(name, name, "model", code=Code(sql, "sql", sql), run=run, lineage=lineage)
        )
        rows = round(chance.gauss(50_000, 1000) / (2 if number in spoiled else 1))
        profiles = [
            ColumnProfile(
                each, chance.gauss(0.1, 0.002), rows // 3, [chance.gauss(mean, 0.1) for mean in (5, 20, 90)]
            )
            for each in NAMES
        ]
        columns = [Column(each, "int") for each in NAMES]
        observation.datasets.append(
            DatasetReport(table(name), columns, run=run.key, row_count=rows, profiles=profiles)
        )
    return observation


def bystanders(batch: int) -> Observation:
    """Fifty thousand columns."""
    observation = Observation("other", FIRST_DAY, Scope(f"other{batch}", "other"))
    for number in range(500):
        source, target = (table(f"b{batch}_{number}_{end}") for end in "ab")
        mappings = [ColumnMapping(source, f"c{each}", target, f"c{each}") for each in range(50)]
        observation.jobs.append(
            JobReport(str(number), "copy", "task", lineage=Lineage("complete", mappings=mappings))
        )
    return observation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--columns", type=int, default=1_000_000)
    arguments = parser.parse_args()
    is_new = not arguments.home.exists()
    with Store(Settings(home=arguments.home)) as store:
        for make, count in ((day_of_runs, DAYS), (bystanders, arguments.columns // 50_000)) if is_new else ():
            for number in range(count):
                ingest(store, make(number))
        for _ in range(5):
            start = time.process_time()
            with store.read() as connection:
                report = get_incident(Lens(connection, as_of=FIRST_DAY + (DAYS - 0.5) * DAY), "t0")
            print(
                f"{time.process_time() - start:.2f} s CPU, {len(report.upstream) - 1} upstream.",
                report.summary,
            )


if __name__ == "__main__":
    main()
