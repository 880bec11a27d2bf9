import json

import pytest
from typer.testing import CliRunner

from lineal.cli.main import build_app


@pytest.fixture(scope="session")
def app():
    return build_app()


@pytest.fixture
def run(app, store):
    """Runs a command in this process. Lineal's errors are raised."""

    def invoke(*arguments):
        done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.output

    return invoke


@pytest.fixture
def graph(run):
    """Each dataset's columns and their direct sources, by the last parts of their names."""

    def last(name, parts):
        return ".".join(name.split(".")[-parts:])

    return lambda: {
        last(dataset["name"], 1): {
            column["name"]: [last(source, 2) for source in column["direct"]] for column in dataset["columns"]
        }
        for dataset in json.loads(run("export", "json"))["datasets"]
    }


@pytest.fixture
def stored_bytes(store):
    return lambda: b"".join(file.read_bytes() for file in store.settings.home.glob("lineal.db*"))
