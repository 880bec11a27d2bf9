"""`lineal ingest lookml` and `lineal ingest superset`"""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.output import printable

if TYPE_CHECKING:
    from lineal.model.observation import Observation
    from lineal.sources.bi.connections import Connections

InstanceOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[CONNECTION=]URL",
        help="The server behind the tool's connections, or behind one, such as postgres://db:5432/shop.",
    ),
]


def ingest_lookml(
    folder: Annotated[Path, typer.Argument(help="The root of a LookML project.")],
    instance: InstanceOption = None,
    name: Annotated[
        str | None, typer.Option(help="The project's name. Default: the manifest's, or else the folder's.")
    ] = None,
) -> None:
    """Store a LookML project's views, explores and dashboards, field by field."""
    from lineal.sources.lookml.observe import observe

    connections = _connections(instance)
    _store(observe(folder, name, connections), connections)


def ingest_superset(
    source: Annotated[
        str, typer.Argument(help="Superset's address, or an export of it as a zip file or a folder.")
    ],
    instance: InstanceOption = None,
    name: Annotated[
        str | None, typer.Option(help="Tells several Supersets apart. It starts their assets' names.")
    ] = None,
) -> None:
    """Store Superset's datasets, charts and dashboards, field by field.

    For the API, set SUPERSET_USERNAME and SUPERSET_PASSWORD, or SUPERSET_TOKEN.
    """
    from lineal.sources.superset.api import read_server
    from lineal.sources.superset.bundle import read_bundle
    from lineal.sources.superset.observe import observe

    connections = _connections(instance)
    export = read_server(source) if "://" in source else read_bundle(Path(source))
    _store(observe(export, name, connections), connections)


def _connections(given: list[str] | None) -> "Connections":
    from sqlalchemy import select

    from lineal.cli.session import open_store
    from lineal.model.identity import dialect_of
    from lineal.settings import Settings
    from lineal.sources.bi.connections import Connections
    from lineal.store.tables import datasets

    known: dict[str, set[str]] = defaultdict(set)
    if not Settings.load().url:
        with open_store() as store, store.read() as connection:
            for server, table in connection.execute(select(datasets.c.instance, datasets.c.name)):
                if dialect_of(server):
                    known[server].update(table.split(".")[:-2][:1])
    return Connections(given or (), known)


def _store(observation: "Observation", connections: "Connections") -> None:
    from lineal.cli.session import submit

    for note in connections.notes():
        typer.echo(printable(note), err=True)
    submit(observation)


COMMANDS = {"ingest.lookml": ingest_lookml, "ingest.superset": ingest_superset}
