"""Reads a compiled dbt project as code, for `lineal scan`."""

from contextlib import nullcontext

from dbt_hooks.artifacts.files import read_artifact
from dbt_hooks.artifacts.folder import combine
from dbt_hooks.artifacts.observe import observe
from dbt_hooks.artifacts.warehouse import Warehouse
from dbt_hooks.instance import given_instance, inferred_instance
from dbt_hooks.launch import Launch
from lineal.errors import InputError
from lineal.garbage import collector_paused
from lineal.model.scan import Scan, ScanRequest
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.location import located


def scan_project(request: ScanRequest) -> Scan | None:
    path = request.path
    places = (path, path / "manifest.json", path / "target" / "manifest.json")
    file = next((each for each in places if each.name == "manifest.json" and each.is_file()), None)
    if not file:
        if (path / "dbt_project.yml").exists():
            raise InputError(f"{path} has no target/manifest.json. Run `dbt compile` there first.")
        return None
    with collector_paused():
        manifest = read_artifact(file, "manifest")
        results_file = file.with_name("run_results.json")
        results = [read_artifact(results_file, "run_results")] if results_file.exists() else []
        # The results tell the target's name and which values to hide. Their runs are for `lineal ingest dbt`.
        artifacts = combine(
            manifest, *(each for each in results if each.invocation_id == manifest.invocation_id)
        )
        artifacts.invocation = None
        project, project_dir = artifacts.project, file.parent.parent
        if request.instance:
            instance = given_instance(request.instance, project)
        else:
            with _existing_store() as store:
                instance = inferred_instance(store, project, artifacts.notes)
        warehouse = Warehouse(instance, project_dir if (project_dir / "dbt_project.yml").exists() else None)
        observation = observe(artifacts, warehouse, Launch())
    if missing := [job for job in observation.jobs if job.lineage and job.lineage.evidence == "intended"]:
        artifacts.notes.append(
            f"{file} lacks the SQL of {len(missing)} of its nodes, such as {missing[0].name}. "
            "Run `dbt compile` for their column lineage."
        )
    return Scan([observation], notes=artifacts.notes)


def _existing_store() -> Store | nullcontext[None]:
    settings = located(Settings.load())
    exists = not settings.url and (settings.db or settings.default_store.exists())
    return Store(settings) if exists else nullcontext()
