import json

import pytest
from typer.testing import CliRunner

from lineal.cli.main import build_app


@pytest.fixture(scope="session")
def app():
    return build_app()


@pytest.fixture
def run(app, home):
    """Runs a command in this process. With `--json` it returns the parsed output, else the text."""

    def invoke(*arguments):
        done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return invoke
