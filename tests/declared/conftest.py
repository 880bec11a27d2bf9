import json
import textwrap

import pytest
from typer.testing import CliRunner

from lineal.cli.main import build_app
from lineal.errors import LinealError


@pytest.fixture(scope="session")
def app():
    return build_app()


@pytest.fixture
def cli(app, home):
    """Runs a command in this process. Gives its JSON, its text, or the message of its error."""

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)))
        if isinstance(result.exception, LinealError):
            return f"Error: {result.exception}"
        assert result.exception is None or (
            result.exit_code == 1 and isinstance(result.exception, SystemExit)
        ), result.exc_info
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return write_file


@pytest.fixture
def declare(cli, write):
    return lambda text, name="assets.yml": cli("ingest", "declared", write(name, text))


@pytest.fixture
def reached(cli):
    def names(name, direction="--down"):
        nodes = cli("trace", name, direction, "--json")["nodes"][1:]
        return {node["name"].removeprefix("shop.public.") for node in nodes}

    return names
