"""A copy of the `shop` dbt project with a database of its own, and real dbt to run it."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import duckdb
from pydantic import TypeAdapter

from dbt_hooks.artifacts.folder import read_folder
from dbt_hooks.artifacts.observe import observe
from dbt_hooks.artifacts.warehouse import Warehouse
from dbt_hooks.launch import Launch
from lineal.model.observation import Observation

SECRETS = {"SHOP_OWNER": "owner-from-the-environment", "SHOP_TOKEN": "token-from-the-environment"}
RAW_TABLES = """
    create schema raw;
    create table raw.customers (id integer, name text, country_code text);
    create table raw.orders (id int, customer_id int, cents int, status text, placed_at timestamp);
    insert into raw.customers values (1, 'A', 'de'), (2, 'B', 'fr');
    insert into raw.orders values
        (1, 1, 500, 'paid', '2024-01-01'), (2, 2, 2500, 'paid', '2024-01-02'),
        (3, 2, 100, 'open', '2024-01-03');
"""
RUNNER = """
import os
from unittest.mock import patch
from dbt.cli.main import dbtRunner

def dbt(label, *arguments, manifest=None):
    print(f"<{label}>", flush=True)
    done = dbtRunner(manifest=manifest).invoke(list(arguments))
    print(f"success={done.success}</{label}>", flush=True)
    return done.result
"""
OBSERVATION = TypeAdapter(Observation)


class Seen:
    """An observation, with its jobs and datasets found by short names."""

    def __init__(self, observation):
        self.observation = observation
        self.jobs = {job.name.removeprefix("shop."): job for job in observation.jobs}
        self.datasets = {report.ref.parts[-1]: report for report in observation.datasets}

    def statement(self, name):
        return self.jobs[name].lineage.statements[0]

    def columns(self, name):
        return [column.name for column in self.datasets[name].columns]

    def states(self):
        return {name: job.run.state for name, job in self.jobs.items() if job.run}


@dataclass
class Finished:
    status: int
    output: str
    payloads: list[bytes]
    target: Path
    """A copy of the artifacts as the command left them."""

    @property
    def seen(self):
        assert len(self.payloads) == 1, self.output
        return Seen(OBSERVATION.validate_json(self.payloads[0]))

    @property
    def lineal_lines(self):
        return [line for line in self.output.splitlines() if "Lineal" in line]

    @property
    def all_seen(self):
        return [Seen(OBSERVATION.validate_json(payload)) for payload in self.payloads]

    def part(self, label):
        """Whether one invocation of `in_one_process` succeeded, and Lineal's lines in its log."""
        log = self.output.partition(f"<{label}>")[2].partition(f"</{label}>")[0]
        assert "success=" in log, self.output
        return "success=True" in log, [line for line in log.splitlines() if "Lineal" in line]


class Shop:
    def __init__(self, folder, output, project="shop"):
        self.folder = folder
        self.dir = folder / "shop"
        self.home = folder / "home"
        self._commands = 0
        shutil.copytree(Path(__file__).parent / project, self.dir)
        profiles = {"shop": {"target": "prod", "outputs": {"prod": {"schema": "analytics", **output}}}}
        (self.dir / "profiles.yml").write_text(json.dumps(profiles))

    @classmethod
    def on_duckdb(cls, folder, project="shop"):
        attach = [{"path": str(folder / "archive.duckdb"), "alias": "old"}]
        shop = cls(folder, {"type": "duckdb", "path": "../warehouse.duckdb", "attach": attach}, project)
        (shop.dir / "rates.csv").write_text("rate\n1.1\n")
        with duckdb.connect(folder / "warehouse.duckdb") as connection:
            connection.execute(RAW_TABLES)
        with duckdb.connect(folder / "archive.duckdb") as connection:
            connection.execute("create table history as select 2020 as year")
        return shop

    @classmethod
    def on_postgres(cls, folder, server, database):
        with server.connect(database) as connection:
            connection.execute(RAW_TABLES)
        login = {"host": server.host, "port": server.port, "user": server.user, "password": "pass-in-profile"}
        return cls(folder, {"type": "postgres", "dbname": database, **login})

    def edit(self, path, old, new):
        text = (self.dir / path).read_text()
        assert old in text
        (self.dir / path).write_text(text.replace(old, new))

    def dbt(self, *arguments, **variables):
        return self.run(["dbt", *arguments], **variables)

    def run(self, command, **variables):
        before = set(self.home.glob("inbox/*.json"))
        environment = (
            os.environ | SECRETS | {"LINEAL_HOME": str(self.home), "DBT_USE_COLORS": "false"} | variables
        )
        done = subprocess.run(
            command, cwd=self.dir, env=environment, capture_output=True, text=True, timeout=300
        )
        payloads = [path.read_bytes() for path in sorted(set(self.home.glob("inbox/*.json")) - before)]
        self._commands += 1
        copy = shutil.copytree(self.dir / "target", self.folder / f"target-{self._commands}")
        return Finished(done.returncode, done.stdout + done.stderr, payloads, copy)

    def in_one_process(self, script, **variables):
        """Run Python code in which `dbt(...)` invokes dbt, as Cosmos does, and prints how it ended."""
        return self.run([sys.executable, "-c", RUNNER + textwrap.dedent(script)], **variables)

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.dir, capture_output=True, check=True)
        return done.stdout.decode().strip()


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def read(target, instance="duckdb://?"):
    """What the reader makes of a folder of artifacts."""
    return Seen(observe(read_folder(target), Warehouse(instance), Launch()))
