"""`lineal ingest declared`, `lineal ingest debezium` and `lineal unlinked`"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.output import JsonOption, counted, print_json, printable

if TYPE_CHECKING:
    from lineal.model.observation import Observation

_LOOSE_ENDS_LISTED = 20


def ingest_declared(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="YAML files, or folders of them.")],
) -> None:
    """Store declared assets, manual steps, connectors, teams, annotations and glossary terms."""
    from lineal.sources.declared.observe import SUFFIXES, observe
    from lineal.sources.declaring import observe_all

    _store(observe_all("declared", paths, SUFFIXES, observe))


def ingest_debezium(
    paths: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="JSON or .properties files, or folders of them.")
    ],
    kafka: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="The broker by which other sources name the topics."),
    ] = None,
    instance: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONNECTOR=URL", help="The address by which other sources know its database server."
        ),
    ] = None,
) -> None:
    """Store which tables Debezium captures into which topics, and where JDBC sinks put them."""
    from lineal.errors import InputError
    from lineal.model.identity import instance_from_url
    from lineal.sources.debezium.observe import SUFFIXES, ConnectorReader
    from lineal.sources.declaring import observe_all

    try:
        urls = dict(each.split("=", 1) for each in instance or ())
        instances = {connector: instance_from_url(url) for connector, url in urls.items()}
    except ValueError:
        raise InputError("Write --instance like orders-cdc=postgres://db.example:5432.") from None
    brokers = instance_from_url(f"kafka://{kafka.removeprefix('kafka://')}") if kafka else "kafka"
    reader = ConnectorReader(brokers, instances, lambda note: typer.echo(printable(note), err=True))
    observations = observe_all("debezium", paths, SUFFIXES, reader.observe)
    names = sorted({job.name for observation in observations for job in observation.jobs})
    if instances.keys() - set(names):
        raise InputError(f"--instance must start with a connector's name: {', '.join(names)}.")
    _store(observations)


def unlinked(as_json: JsonOption = False) -> None:
    """List declared names that match nothing, or several things. Exits with 1 if there are any."""
    from lineal.cli.asking import ask
    from lineal.questions.declared import get_unlinked

    loose_ends = ask(get_unlinked)
    if as_json:
        print_json(loose_ends)
    else:
        print(printable("\n".join(map(str, loose_ends))) or "Every declared name is linked.")
    if loose_ends:
        raise typer.Exit(1)


def _store(observations: list["Observation"]) -> None:
    from lineal.analysis.lens import Lens
    from lineal.analysis.loose_ends import find_loose_ends
    from lineal.cli.session import open_store, submit
    from lineal.ingest.writer import ingest
    from lineal.settings import Settings

    if Settings.load().url:
        for observation in observations:
            submit(observation)
        print("`lineal unlinked` lists any names that match nothing.")
        return
    with open_store() as store:
        for observation in observations:
            observation.environment = store.settings.env
            ingest(store, observation)
            if observation.scope.members is not None:
                print(printable(f"Stored {observation.scope.name}: {_contents(observation)}."))
        with store.read() as connection:
            files = {observation.scope.name for observation in observations}
            loose_ends = find_loose_ends(Lens(connection, store.settings.environment), files)
    for loose_end in loose_ends[:_LOOSE_ENDS_LISTED]:
        print(printable(loose_end))
    if loose_ends:
        print(
            f"{counted(len(loose_ends), 'name')} not linked. Each links up when it matches one thing; "
            "`lineal unlinked` lists them."
        )


def _contents(observation: "Observation") -> str:
    kinds = Counter("manual step" if job.operator == "manual" else job.kind for job in observation.jobs)
    if declared := observation.declarations:
        kinds.update(
            team=len(declared.teams), annotation=len(declared.annotations), term=len(declared.glossary)
        )
    return ", ".join(counted(number, kind) for kind, number in kinds.items() if number) or "nothing"


COMMANDS = {"ingest.declared": ingest_declared, "ingest.debezium": ingest_debezium, "unlinked": unlinked}
