import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lineal.settings import Settings
from tests.support.postgres import running_postgres

pytest_plugins = ["tests.support.demo"]

os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false", SCARF_NO_ANALYTICS="true")
# Tests start hundreds of processes, and each would compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
for variable in [name for name in os.environ if name.startswith(("LINEAL_", "AIRFLOW"))]:
    del os.environ[variable]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share an Airflow or a dbt run, so each folder stays on one worker."""
    tests = Path(__file__).parent
    for item in items:
        folder = item.path.relative_to(tests).parts[0]
        item.add_marker(pytest.mark.xdist_group("demo" if "demo" in item.fixturenames else folder))


def pytest_sessionfinish(session):
    """CI installs everything that a test can need, so a skip there is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty LINEAL_HOME, also for subprocesses."""
    path = tmp_path / "lineal-home"
    monkeypatch.setenv("LINEAL_HOME", str(path))
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "airflow-home"))
    return path


@pytest.fixture
def store(home):
    from lineal.store.database import Store

    with Store(Settings(home=home)) as opened:
        yield opened


@pytest.fixture
def lineal(home):
    """Runs the real command. With `--json` it returns the parsed output, else the finished process."""

    def run(*arguments, status=0):
        done = subprocess.run(["lineal", *map(str, arguments)], capture_output=True, text=True, timeout=300)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout) if "--json" in arguments and status == 0 else done

    return run


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server
