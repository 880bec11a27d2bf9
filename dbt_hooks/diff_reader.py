"""Reads a target folder as one side of a diff: the code as compiled, whatever was run."""

from pathlib import Path

from dbt_hooks.artifacts.catalog import read_catalog
from dbt_hooks.artifacts.files import read_artifact
from dbt_hooks.artifacts.folder import combine
from dbt_hooks.artifacts.observe import observe
from dbt_hooks.artifacts.warehouse import Warehouse
from dbt_hooks.instance import given_instance, inferred_instance
from dbt_hooks.launch import Launch
from lineal.errors import InputError
from lineal.garbage import collector_paused
from lineal.model.observation import Observation
from lineal.store.database import Store


def read_side(folder: Path, instance: str | None, project_dir: Path, store: Store | None) -> Observation:
    """Both sides get one `project_dir`, so that a relative path names the same file in each."""
    manifest = folder / "manifest.json"
    if not manifest.exists():
        inner = folder / "target"
        likely = folder.parent if folder.is_file() else inner if (inner / manifest.name).exists() else None
        remedy = f"Give {likely}" if likely else "Run `dbt compile`, and give its target folder."
        raise InputError(f"{folder} is no folder with a manifest.json. {remedy}")
    with collector_paused():
        artifacts = combine(read_artifact(manifest, "manifest"))
        project = artifacts.project
        if (catalog := folder / "catalog.json").exists():
            artifacts.catalog = read_catalog(read_artifact(catalog, "catalog"), project)
        warehouse = Warehouse(
            given_instance(instance, project) if instance else inferred_instance(store, project, []),
            project_dir if (project_dir / "dbt_project.yml").exists() else None,
        )
        observation = observe(artifacts, warehouse, Launch())
    models = [job.lineage for job in observation.jobs if job.kind == "model" and job.lineage]
    if any(each.evidence == "intended" for each in models) and not any(each.statements for each in models):
        raise InputError(
            f"{manifest} holds no compiled SQL, as after `dbt parse`. Run `dbt compile`, then compare again."
        )
    return observation
