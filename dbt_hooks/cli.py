"""`lineal ingest dbt`. Every `lineal` command loads this module, so its imports wait until it runs."""

from pathlib import Path
from typing import Annotated

import typer


def ingest_dbt(
    target_dir: Annotated[Path, typer.Argument(help="dbt's target folder, or any with a manifest.json.")],
    instance: Annotated[
        str | None,
        typer.Option(
            help="The server that dbt ran on, such as postgres://db:5432 or duckdb:///data/shop.duckdb."
        ),
    ] = None,
) -> None:
    """Store a dbt project's lineage, runs and columns from its artifacts."""
    from dbt_hooks.artifacts.files import collector_paused
    from dbt_hooks.artifacts.folder import read_folder
    from dbt_hooks.artifacts.observe import observe
    from dbt_hooks.artifacts.warehouse import Warehouse
    from dbt_hooks.instance import given_instance, inferred_instance
    from dbt_hooks.launch import Launch, airflow_task, git_commit
    from lineal.cli.session import ingest_with_progress, open_store

    with collector_paused():
        artifacts = read_folder(target_dir)
    project, invocation = artifacts.project, artifacts.invocation
    named = given_instance(instance, project) if instance else None
    project_dir = target_dir.resolve().parent
    working_dir = project_dir if (project_dir / "dbt_project.yml").exists() else None
    launch = (
        Launch(airflow_task(), git_commit(project_dir, invocation.started_at)) if invocation else Launch()
    )
    with open_store() as store:
        warehouse = Warehouse(named or inferred_instance(store, project, artifacts.notes), working_dir)
        with collector_paused():
            observation = observe(artifacts, warehouse, launch)
        for note in artifacts.notes:
            typer.echo(note, err=True)
        # A large manifest takes several times its size in memory, which ingest has better use for.
        del artifacts, project
        ingest_with_progress(store, observation)
