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
    from dbt_hooks.ingesting import ingest_folder

    ingest_folder(target_dir, instance)
