"""`lineal scan`"""

from pathlib import Path
from typing import Annotated

import typer


def scan(
    paths: Annotated[
        list[Path], typer.Argument(help="DAG files or folders, folders of SQL files, compiled dbt projects.")
    ],
    output: Annotated[
        Path | None, typer.Option(help="Write the state to this file, for `lineal diff`, and store nothing.")
    ] = None,
    instance: Annotated[
        str | None,
        typer.Option(help="The server of SQL files or dbt, such as postgres://db.example:5432/shop."),
    ] = None,
    dialect: Annotated[str | None, typer.Option(help="Of SQL files, when no --instance is given.")] = None,
    database: Annotated[str | None, typer.Option(help="The database of names in SQL files.")] = None,
    search_path: Annotated[
        str, typer.Option(help="The schemas of bare names in SQL files, with commas between.")
    ] = "",
    name: Annotated[
        str | None,
        typer.Option(help="A lasting name for a path that moves between deploys and has no git remote."),
    ] = None,
) -> None:
    """Read lineage from code, without running a pipeline.

    DAG files are imported, as Airflow imports them. To read a database instead: lineal scan warehouse
    """
    from lineal.cli import scanning
    from lineal.errors import InputError
    from lineal.model.scan import ScanRequest

    if name and len(paths) > 1:
        raise InputError("--name names one path. Scan each path on its own.")
    schemas = tuple(filter(None, map(str.strip, search_path.split(","))))
    requests = [
        ScanRequest(path, name or scanning.lasting_name(path), instance, dialect, database, schemas)
        for path in dict.fromkeys(each.resolve() for each in paths)
    ]
    scans = [(request, scanning.read(request)) for request in requests]
    if output:
        scanning.write_state(scans, output)
        return
    for request, found in scans:
        scanning.store_scan(request, found)
    if any(found.failures for _, found in scans):
        raise typer.Exit(1)


COMMANDS = {"scan": scan}
