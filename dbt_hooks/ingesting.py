"""Stores a folder of dbt's artifacts."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from dbt_hooks.artifacts.folder import read_folder
from dbt_hooks.artifacts.observe import observe
from dbt_hooks.artifacts.warehouse import Warehouse
from dbt_hooks.instance import given_instance, inferred_instance
from dbt_hooks.launch import Launch, git_commit
from lineal.garbage import collector_paused
from lineal.ingest.workers import Workers
from lineal.model.observation import Observation, TaskTry
from lineal.settings import Settings
from lineal.store.ids import new_mask_key
from lineal.store.location import is_elsewhere, located

if TYPE_CHECKING:
    from lineal.store.database import Store

_ARTIFACTS = ("manifest.json", "run_results.json", "sources.json", "catalog.json")
_BYTES_A_NODE = 2000
"""Of a manifest, at the least. It is read while the workers start."""


def ingest_folder(folder: Path, instance: str | None) -> None:
    """Loads the store's libraries late, so that on a new store the workers resolve meanwhile."""
    settings = located(Settings.load())
    if settings.url or is_elsewhere(settings):
        from lineal.cli.session import submit

        submit(_observe_folder(folder, instance, None))
        return
    with Workers() as workers:
        first = None
        # With no store yet there is nothing to ask one, and bad artifacts should not leave one behind.
        if not (settings.db or settings.default_store.exists() or settings.inbox.exists()):
            with suppress(OSError):
                workers.get_ready_for((folder / "manifest.json").stat().st_size // _BYTES_A_NODE)
            first = _observe_folder(folder, instance, None)
            first.environment = settings.env
            workers.read_ahead(first, new_mask_key())
        _store(folder, instance, first, workers)


def _store(folder: Path, instance: str | None, observation: Observation | None, workers: Workers) -> None:
    from lineal.cli.session import ingest_with_progress, open_store
    from lineal.store.lookup import named_servers
    from lineal.store.receipts import Receipt

    with open_store() as store:
        receipt = Receipt(store, f"dbt:{folder.resolve()}", [folder / name for name in _ARTIFACTS])
        if receipt.is_stored(instance or named_servers(store)):
            print(f"Nothing new: the artifacts in {folder} are stored already.")
            return
        observation = observation or _observe_folder(folder, instance, store)
        ingest_with_progress(store, observation, workers)
        receipt.save(instance or named_servers(store))


def _observe_folder(folder: Path, instance: str | None, store: "Store | None") -> Observation:
    with collector_paused():
        artifacts = read_folder(folder)
        project, invocation = artifacts.project, artifacts.invocation
        project_dir = folder.resolve().parent
        warehouse = Warehouse(
            given_instance(instance, project)
            if instance
            else inferred_instance(store, project, artifacts.notes),
            project_dir if (project_dir / "dbt_project.yml").exists() else None,
        )
        launch = (
            Launch(TaskTry.from_environment(), git_commit(project_dir, invocation.started_at))
            if invocation
            else Launch()
        )
        observation = observe(artifacts, warehouse, launch)
    for note in artifacts.notes:
        print(note, file=sys.stderr)
    return observation
