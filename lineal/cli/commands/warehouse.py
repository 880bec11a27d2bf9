"""`lineal scan warehouse`"""

from typing import Annotated

import typer

from lineal.cli.output import printable


def scan_warehouse(
    database: Annotated[str, typer.Argument(help="A SQLAlchemy URL, or the id of an Airflow connection.")],
    schemas: Annotated[
        list[str] | None,
        typer.Option("--schema", metavar="PATTERN", help="Only this schema. Repeat it, or use *."),
    ] = None,
    excluded: Annotated[
        list[str] | None, typer.Option("--exclude-schema", metavar="PATTERN", help="Leave this schema out.")
    ] = None,
    profile: Annotated[
        bool, typer.Option("--profile", help="Also measure each table and its columns. Reads every row.")
    ] = False,
) -> None:
    """Store a database's tables, comments, keys and view definitions. It only reads."""
    from lineal.cli.warehouse_scan import scan_database
    from lineal.sources.warehouse.database import database_named
    from lineal.sources.warehouse.observe import SchemaFilter

    wanted = SchemaFilter(schemas or (), excluded or ())
    for line in scan_database(database_named(database), wanted, profile=profile):
        print(printable(line))


COMMANDS = {"scan.warehouse": scan_warehouse}
