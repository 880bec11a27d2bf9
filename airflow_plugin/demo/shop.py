"""The demo's copy of the example shop: its code, its application database and its next release."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from airflow_plugin.demo.errors import DemoError

EXAMPLE = Path(__file__).parents[2] / "example_dags"
DAG_IDS = ("shop_load", "shop_transform", "shop_export")
"""In the order in which they run."""

_GENERATED = ("__pycache__", "target", "logs", ".user.yml")
# What the data team edits so that the pipeline survives the release, as (file, before, after).
_PIPELINE_EDITS = (
    ("shop_load.py", '"country": "varchar"', '"country_code": "varchar"'),
    ("shop_load.py", '"discount_percent": "integer"', '"discount_percent": "double"'),
    (
        "shop_load.py",
        '"updated_at": "timestamp",',
        '"updated_at": "timestamp",\n        "coupon_code": "varchar",',
    ),
    ("dbt/models/staging/stg_customers.sql", "upper(country)", "upper(country_code)"),
)


class Shop:
    def __init__(self, home: Path) -> None:
        self.project = home / "shop"
        self.declarations = self.project / "lineage.yml"
        self.data = home / "data"
        self.application = self.data / "application.db"
        self.warehouse = self.data / "warehouse.duckdb"

    @property
    def variables(self) -> dict[str, str]:
        """What the DAGs and the dbt profile need in their environment."""
        return {
            "SHOP_DATA": str(self.data),
            "AIRFLOW_CONN_SHOP_APPLICATION": _connection("sqlite", self.application),
            "AIRFLOW_CONN_SHOP_WAREHOUSE": _connection("duckdb", self.warehouse),
        }

    def create(self) -> None:
        shutil.copytree(EXAMPLE, self.project, ignore=shutil.ignore_patterns(*_GENERATED))
        (self.project / ".gitignore").write_text("\n".join(_GENERATED) + "\n", encoding="utf-8")
        self.data.mkdir()
        self._migrate("release_1.sql")
        self._git("init")
        self._commit("Add the shop's pipeline")

    def release(self) -> None:
        """Add, rename and retype a column of the application, and commit the pipeline's answer to it."""
        self._migrate("release_2.sql")
        for name, before, after in _PIPELINE_EDITS:
            path = self.project / name
            path.write_text(path.read_text(encoding="utf-8").replace(before, after), encoding="utf-8")
        self._commit("Follow release 2 of the application")

    def _migrate(self, script: str) -> None:
        with closing(sqlite3.connect(self.application)) as database:
            database.executescript((self.project / "application" / script).read_text(encoding="utf-8"))

    def _commit(self, message: str) -> None:
        self._git("add", "--all")
        self._git("-c", "user.name=Lineal demo", "-c", "user.email=demo@example.com", "commit", "-m", message)

    def _git(self, *arguments: str) -> None:
        git = shutil.which("git")
        if not git:
            return
        # Without the user's configuration, which could ask for a signature or run hooks.
        environment = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            [git, *arguments], cwd=self.project, env=environment, capture_output=True, text=True
        )
        if done.returncode:
            raise DemoError(f"git failed in {self.project}: {done.stderr.strip()}")


def _connection(kind: str, path: Path) -> str:
    return json.dumps({"conn_type": kind, "host": str(path)})
