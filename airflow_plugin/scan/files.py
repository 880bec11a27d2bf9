"""Imports DAG files for `lineal scan`. Every scan loads this module, so Airflow waits until it is needed."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import find_spec
from pathlib import Path

from lineal.errors import InputError
from lineal.model.scan import Scan, ScanRequest
from lineal.sources.sql_files import files_under

_MAY_DEFINE_DAG = re.compile(rb"(?=.*airflow)(?=.*(?:dag|asset))", re.I | re.S)


def scan_dag_files(request: ScanRequest) -> Scan | None:
    path = request.path
    if not any(
        file.is_file() and _MAY_DEFINE_DAG.match(file.read_bytes()) for file in files_under(path, ".py")
    ):
        return None
    if not find_spec("airflow"):
        raise InputError(f"{path} holds DAG files, and Airflow is not installed here. Scan it where it is.")
    os.environ.setdefault("AIRFLOW__LOGGING__LOGGING_LEVEL", "CRITICAL")
    # As in Airflow's own commands, connections and variables may then come from its database.
    os.environ.setdefault("_AIRFLOW_PROCESS_CONTEXT", "server")
    with redirect_stdout(sys.stderr):
        scan = _scan(request)
    scan.notes += [
        f"{file.parent} is a dbt project. Give it as a path of its own to scan it."
        for file in files_under(path, ".yml")
        if file.name == "dbt_project.yml" and "dbt_packages" not in file.parts
    ]
    return scan if scan.observations or scan.failures else None


def _scan(request: ScanRequest) -> Scan:
    from airflow import settings
    from airflow.dag_processing.dagbag import DagBag

    from airflow_plugin.scan.tasks import observe_dag

    path, dags_folder = request.path, Path(settings.DAGS_FOLDER).resolve()
    root = dags_folder if path.is_relative_to(dags_folder) else path if path.is_dir() else path.parent
    with _importable(root):
        bag = DagBag(path, bundle_path=root, load_op_links=False)
        found = [(dag, observe_dag(dag)) for _, dag in sorted(bag.dags.items())]
    return Scan(
        [observation for _, observation in found],
        {
            observation.scope.key: Path(request.name, Path(dag.fileloc).relative_to(path)).as_posix()
            for dag, observation in found
        },
        [
            f"{root / file} failed to import: {error.strip().splitlines()[-1]}"
            for file, error in bag.import_errors.items()
        ],
    )


@contextmanager
def _importable(root: Path) -> Iterator[None]:
    """The folder's modules are forgotten afterwards, since the next folder may have their namesakes."""
    before = set(sys.modules)
    sys.path.insert(0, str(root))
    try:
        yield
    finally:
        sys.path.remove(str(root))
        for name in sys.modules.keys() - before:
            file = vars(sys.modules[name]).get("__file__") or ""
            if file.startswith(f"{root}{os.sep}") and "site-packages" not in file:
                del sys.modules[name]
