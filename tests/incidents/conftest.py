import json

import pytest
from typer.testing import CliRunner

from lineal.cli.main import build_app


@pytest.fixture
def command(home):
    """Runs the CLI in this process, and returns its text, or with `--json` its parsed output."""

    def run(*arguments):
        done = CliRunner().invoke(build_app(), list(arguments), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run


@pytest.fixture
def postgres_store(home, postgres):
    from lineal.settings import Settings
    from lineal.store.database import Store

    with Store(
        Settings(home=home, db=postgres.url(postgres.create_database(), "postgresql+psycopg"))
    ) as store:
        yield store


@pytest.fixture(params=["store", "postgres_store"])
def either_store(request):
    return request.getfixturevalue(request.param)
