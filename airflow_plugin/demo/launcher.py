"""Plays the demo: two rounds of the shop's DAGs, with a change of the source schema between them."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from airflow_plugin.demo.local_airflow import LocalAirflow
from airflow_plugin.demo.pipeline import Pipeline
from airflow_plugin.demo.shop import DAG_IDS, Shop
from lineal.errors import InputError


class Demo:
    """The example shop in a real Airflow. Leaving the `with` block ends its processes and keeps its files.

        with Demo(empty_folder) as demo:
            demo.play()
            demo.airflow.client.get("/lineal/api/v1/dags/shop_load/drift")

    Port 0 picks a free one. `progress` hears each step as it begins. `variables` adds to Airflow's
    environment.
    """

    def __init__(
        self,
        home: Path,
        port: int = 0,
        progress: Callable[[str], None] = lambda step: None,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.home = home.expanduser().resolve()
        self.shop = Shop(self.home)
        self.airflow = LocalAirflow(
            self.home, self.shop.project, port, self.shop.variables | dict(variables or {})
        )
        self.url, self.user, self.password = self.airflow.url, self.airflow.user, self.airflow.password
        self.lineal_home = self.airflow.lineal_home
        self.rounds: list[dict[str, str]] = []
        """For each finished round, the run id of each DAG."""
        self._pipeline = Pipeline(self.airflow, DAG_IDS)
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.airflow.stop()

    def tab_url(self, dag_id: str = "shop_transform") -> str:
        return f"{self.url}/dags/{dag_id}/plugin/lineage"

    def play(self) -> None:
        self.start()
        self.run_round()
        self.change_source_schema()
        self.run_round()

    def start(self) -> None:
        """Fill the home and start Airflow. No DAG runs yet."""
        _claim(self.home)
        self._progress("Creating the shop and Airflow's database")
        self.shop.create()
        self.airflow.create_database()
        self._progress("Starting Airflow")
        self.airflow.start()
        # Nothing has run yet. The declared names link up as the tables appear.
        declare = [sys.executable, "-m", "lineal", "ingest", "declared", str(self.shop.declarations)]
        self.airflow.processes.run("declare", declare)
        self._pipeline.wait_until_parsed()

    def run_round(self) -> None:
        number = len(self.rounds) + 1
        self.rounds.append(self._pipeline.run(lambda dag_id: self._progress(f"Round {number}: {dag_id}")))

    def change_source_schema(self) -> None:
        self._progress("Adding, renaming and retyping columns of the application")
        version = self._pipeline.version("shop_load")
        self.shop.release()
        self._pipeline.reparse("shop_load", after_version=version)


def _claim(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        occupied = any(home.iterdir())
    except OSError as error:
        raise InputError(f"{home} cannot be the demo's home ({error.strerror}). Choose another.") from None
    if occupied:
        raise InputError(f"{home} is not empty. Give the demo a new or empty folder.")
