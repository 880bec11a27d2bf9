import json

import pytest
from typer.testing import CliRunner

from lineal.cli.main import build_app
from tests.core.conftest import store as either_store  # noqa: F401


@pytest.fixture
def cli(home):
    """Runs a command in this process. With `--json` it returns the parsed output, else the text."""
    app = build_app()

    def run(*arguments, status=0):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.output

    return run
