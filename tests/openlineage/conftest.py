from itertools import count

import pytest
from typer.testing import CliRunner

from lineal.cli.main import build_app
from lineal.settings import Settings
from lineal.store.database import Store
from tests.support.api import new_token, served


@pytest.fixture
def new_store(tmp_path):
    numbers, opened = count(), []

    def make():
        opened.append(Store(Settings(home=tmp_path / f"store-{next(numbers)}")))
        return opened[-1]

    yield make
    for each in opened:
        each.engine.dispose()


@pytest.fixture
def cli(home):
    return lambda *arguments: CliRunner().invoke(build_app(), list(map(str, arguments)))


@pytest.fixture
def endpoint(store):
    """The address and key to give an OpenLineage client."""
    with served(store) as url:
        yield f"{url}/lineal/", new_token(store, "ingest")
