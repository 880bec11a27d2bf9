"""How `lineal demo` refuses, fails and stops."""

import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from airflow_plugin.demo.launcher import Demo


def test_a_busy_port_is_named(lineal):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        error = lineal("demo", "--port", port, status=2).stderr
    assert f"Port {port} cannot be used" in error
    assert "--port" in error


def test_a_folder_with_files_is_left_alone(lineal, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not empty" in lineal("demo", "--port", 0, "--home", tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_missing_extra_gets_the_install_command(home):
    script = (
        "from airflow_plugin.demo import command; command._NEEDED_PACKAGES += ('not-installed',); "
        "from lineal.cli.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "demo"], capture_output=True, text=True)
    assert done.returncode == 2
    assert 'pip install ".[demo]"' in done.stderr


def test_loading_the_command_imports_nothing_heavy():
    script = "import sys, airflow_plugin.demo.command; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded.isdisjoint({"airflow", "httpx2", "psutil", "pydantic", "sqlalchemy"})


def test_the_users_own_settings_are_ignored(tmp_path, monkeypatch):
    theirs = ("LINEAL_HOME", "LINEAL_DB", "AIRFLOW_HOME", "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "DBT_TARGET")
    for name in theirs:
        monkeypatch.setenv(name, "theirs")
    with Demo(tmp_path) as demo:
        assert "theirs" not in demo.airflow.environment.values()
        assert demo.airflow.environment["LINEAL_HOME"] == str(demo.home / "lineal")


def test_a_failed_step_exits_1_and_keeps_its_log(lineal, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\nif 'migrate' in sys.orig_argv:\n    os.write(2, b'disk on fire')\n    os._exit(3)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    error = lineal("demo", "--port", 0, "--check", status=1).stderr
    (log,) = tmp_path.glob("lineal-demo-*/logs/db-migrate.log")
    assert f"ended with status 3. See {log.resolve()}" in error
    assert log.read_text() == "disk on fire"


@pytest.mark.parametrize(
    ("number", "options", "status"),
    [
        (signal.SIGINT, [], 0),
        (signal.SIGTERM, [], 0),
        (signal.SIGHUP, [], 0),
        (signal.SIGINT, ["--check"], 1),
    ],
)
def test_a_signal_leaves_no_process_and_no_file(tmp_path, number, options, status):
    with subprocess.Popen(
        ["lineal", "demo", "--port", "0", *options],
        env=os.environ | {"TMPDIR": str(tmp_path), "HOME": str(tmp_path)},
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as command:
        while not (children := psutil.Process(command.pid).children()) or not any(tmp_path.glob("*/logs/*")):
            with pytest.raises(subprocess.TimeoutExpired):
                command.wait(0.05)
        command.send_signal(number)
        assert command.wait(60) == status
    assert not any(child.is_running() for child in children)
    assert list(tmp_path.iterdir()) == []
