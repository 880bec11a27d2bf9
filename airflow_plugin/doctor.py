"""`lineal doctor`'s checks of Airflow. They read metadata only, since importing Airflow creates its home."""

import os
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from lineal.model.checkup import Finding
from lineal.settings import Settings, airflow_cfg

_OLDEST = (3, 2)
_ONE_HOST_EXECUTORS = ("LocalExecutor", "")


def checks(_project_dir: Path) -> Iterator[Finding]:
    try:
        version = metadata.version("apache-airflow-core")
    except metadata.PackageNotFoundError:
        version = next((each.version for each in metadata.distributions(name="apache-airflow")), "")
    if not version:
        remedy = (
            "For the Lineage tab, install Lineal in Airflow's environment too. dbt alone needs nothing more."
        )
        yield Finding("warning", "Airflow", "Not installed in this environment.", remedy)
        return
    if tuple(int(part) for part in version.split(".")[:2]) < _OLDEST:
        yield Finding(
            "problem", "Airflow", f"{version} is too old for the plugin.", "Upgrade Airflow to 3.2 or later."
        )
        return
    yield Finding(
        "ok", "Airflow", f"{version} finds the plugin here. Restart it after installing or upgrading Lineal."
    )
    if not Path(__file__).with_name("static").joinpath("lineal.js").exists():
        yield Finding(
            "problem", "Tab", "The UI's bundle is missing.", "Run `make ui`, then install Lineal again."
        )
    executor = os.environ.get("AIRFLOW__CORE__EXECUTOR") or airflow_cfg().get("core", "executor", fallback="")
    if executor not in _ONE_HOST_EXECUTORS and not Settings.load().api_url:
        remedy = "Unless they all mount one LINEAL_HOME, run `lineal workers setup URL` on the API server."
        yield Finding(
            "warning", "Executor", f"{executor} may run tasks on other hosts than the API server.", remedy
        )
