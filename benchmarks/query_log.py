"""Times `lineal ingest queries` on 100,000 rows of 1,000 shapes, against those 1,000 alone.

python benchmarks/query_log.py
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

SHAPES = 1000
ROWS = 100_000
REPEATS = 3
MOST_RATIO = 3


def statement(shape: int, dice: random.Random) -> str:
    """One in five writes. Literals, the length of a list and a comment differ from row to row."""
    ids = ", ".join(str(dice.randrange(10**6)) for _ in range(dice.randint(1, 6)))
    query = f"""/* request {dice.getrandbits(64):x} */
        with recent as (
            select customer_id, amount_{shape} as amount, status from raw.orders_{shape % 200}
            where day >= '2026-01-{dice.randint(1, 28):02}' and shop_id in ({ids}))
        select c.country, sum(r.amount) as total, count(*) as orders
        from recent r join raw.customers_{shape % 50} c on c.id = r.customer_id
        where r.status <> 'state-{dice.randrange(1000)}'
        group by 1 having sum(r.amount) > {dice.randrange(500)}"""
    return query if shape % 5 else f"insert into marts.totals_{shape} (country, total, orders) {query}"


def write_history(path: Path, count: int) -> None:
    dice = random.Random(1)
    rows = (
        {
            "QUERY_ID": f"{dice.getrandbits(128):x}",
            "QUERY_TEXT": statement(number % SHAPES, dice),
            "DATABASE_NAME": "SHOP",
            "SCHEMA_NAME": "PUBLIC",
            "USER_NAME": f"USER_{number % 20}",
            "EXECUTION_STATUS": "SUCCESS",
            "START_TIME": f"{datetime(2026, 1, 1) + timedelta(seconds=number)}.000 -0800",
        }
        for number in range(count)
    )
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            first = next(rows)
            writer = csv.DictWriter(file, list(first))
            writer.writeheader()
            writer.writerow(first)
            writer.writerows(rows)


def measure(path: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes of one ingest into an empty store."""
    command = [
        Path(sys.executable).with_name("lineal"),
        "ingest",
        "queries",
        path,
        "--instance",
        "snowflake://acme",
    ]
    with tempfile.TemporaryDirectory() as home:
        process = subprocess.Popen(command, env=os.environ | {"LINEAL_HOME": home}, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The ingest of {path.name} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("csv", "jsonl"):
            seconds = []
            for count in (SHAPES, ROWS):
                path = Path(folder, f"{count}.{suffix}")
                write_history(path, count)
                cpu, megabytes = min(measure(path) for _ in range(REPEATS))
                seconds.append(cpu)
                print(f"{suffix:5} {count:>7,} rows: {cpu:.2f} s of CPU, {megabytes:.0f} MB")
            ratios.append(seconds[1] / seconds[0])
            print(f"{suffix:5} ratio {ratios[-1]:.2f}")
    sys.exit(max(ratios) > MOST_RATIO)


if __name__ == "__main__":
    main()
