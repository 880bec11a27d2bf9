"""A full privacy report on a synthetic store, against one plain read of the store's column edges.

    python -m benchmarks.privacy HOME [--tables 20000] [--tagged 2]

HOME is a scratch folder, which is filled once. Tables have 50 columns and stand in 10 layers. Each copies
a table of the layer before and adds a second one's columns; some columns are hashed or counted, and one
table in 200 has only table lineage. Every table is described, and each source has `--tagged` tagged columns.
"""

import argparse
import random
import sys
import time
from collections import defaultdict
from pathlib import Path

from sqlalchemy import Connection

from benchmarks.ingest import measure
from lineal.ingest.claim import Claim, TableRows
from lineal.ingest.names import Dataset, column_row, dataset_of
from lineal.model import identity
from lineal.model.observation import ColumnNote, Description
from lineal.model.reasons import NO_COLUMN_LINEAGE
from lineal.settings import Settings
from lineal.store import bulk, tables
from lineal.store.database import Store
from lineal.store.ids import NOTHING, id_of, to_json

WIDTH, LAYERS, SCOPE = 50, 10, 1
SUBTYPES = ["identity"] * 40 + ["transformation"] * 7 + ["aggregation", "hash", "count"]


def fill(connection: Connection, size: int, tagged: int) -> None:
    chance = random.Random(1)
    scope = {"id": SCOPE, "name": "big", "source": "dbt", "environment": "prod", "orchestrated": False}
    bulk.insert_new(
        connection, tables.scopes, bulk.in_column_order(tables.scopes, [scope | {"described_at": 0}])
    )
    before: list[tuple[Dataset, list[str]]] = []
    for layer in range(LAYERS):
        rows: TableRows = defaultdict(list)
        made = []
        for number in range(size // LAYERS):
            dataset = dataset_of(
                identity.table("postgres://warehouse:5432", "big", f"l{layer}", f"t{number}")
            )
            names = [f"field_{each}" for each in chance.sample(range(50_000), WIDTH)]
            if before:
                add_model(rows, dataset, names, chance.sample(before, 2), chance)
            personal = () if before else chance.sample(names, tagged)
            notes = [ColumnNote(name, f"What {name} means.", ["pii"] * (name in personal)) for name in names]
            description = Description("table", owners=[f"team{number % 40}@example.com"], columns=notes)
            schema = to_json([(name, "text", None, "dbt") for name in names])
            rows["descriptions"].append((dataset.id, SCOPE, 1, to_json(description)))
            rows["schema_versions"].append((dataset.id, 1, 1, NOTHING, NOTHING, schema))
            rows["datasets"].append(dataset.row())
            rows["columns"] += [column_row(dataset.id, name) for name in names]
            made.append((dataset, names))
        for name, values in rows.items():
            bulk.insert_new(
                connection, tables.metadata.tables[name], sorted(set(values), key=lambda row: row[0])
            )
        before = made


def add_model(
    rows: TableRows,
    dataset: Dataset,
    names: list[str],
    parents: list[tuple[Dataset, list[str]]],
    chance: random.Random,
) -> None:
    claim, job_id = Claim(dataset), id_of("job", dataset.id)
    if chance.random() < 1 / 200:
        claim.gap = NO_COLUMN_LINEAGE
        claim.add_input(parents[0][0], opaque=True)
    for position, name in enumerate([] if claim.gap else names):
        source, its_names = parents[position >= WIDTH * 0.8]
        claim.add_edge(source, its_names[position], claim.add_column(name), "direct", chance.choice(SUBTYPES))
        claim.add_edge(source, its_names[position], dataset.id, "reference")
    rows["spans"].append((claim.write_rows(job_id, NOTHING, rows), 1, None, job_id, NOTHING, "prod", "run"))
    job = {
        "id": job_id,
        "scope_id": SCOPE,
        "key": str(job_id),
        "name": ".".join(dataset.parts),
        "kind": "model",
    }
    rows["jobs"] += map(tuple, bulk.in_column_order(tables.jobs, [job | {"reported_at": 1}]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--tables", type=int, default=20_000)
    parser.add_argument("--tagged", type=int, default=2)
    options = parser.parse_args()
    is_new = not options.home.exists()
    with Store(Settings(home=options.home)) as store:
        if is_new:
            with store.write() as connection:
                fill(connection, options.tables, options.tagged)
        with store.read() as connection:
            start = time.process_time()
            edges = sum(1 for _ in connection.execute(tables.column_edges.select()))
            plain = time.process_time() - start
    print(f"{f'reading {edges:,} edges':34} {plain:6.2f} s CPU")
    lineal = Path(sys.executable).with_name("lineal")
    for command in ("privacy --json", "privacy", "privacy audit", "privacy l9.t1 --json"):
        cost = min(measure([lineal, *command.split()], LINEAL_HOME=options.home) for _ in range(2))
        print(f"lineal {command:27} {cost}  {cost.cpu / plain:.2f} of that", flush=True)


if __name__ == "__main__":
    main()
