"""Services are ended with everything that they started."""

import os
import sys
import time

import psutil
import pytest

from airflow_plugin.demo.errors import DemoError
from airflow_plugin.demo.processes import Processes

# Like Airflow's scheduler: a worker, whose task has a session of its own and ignores SIGTERM.
SERVICE = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    if os.fork() == 0:
        os.setsid()
        print(os.getppid(), os.getpid(), flush=True)
elif sys.argv[1] == "crashes":
    os._exit(1)
time.sleep(120)
"""


@pytest.fixture
def processes(tmp_path):
    started = Processes(tmp_path, os.environ)
    yield started
    started.stop()


def eventually(condition):
    for _ in range(600):
        if result := condition():
            return result
        time.sleep(0.05)
    pytest.fail("the condition never held")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("fate", ["lives", "crashes"])
def test_stop_ends_workers_and_their_detached_tasks(processes, tmp_path, fate):
    processes.start("service", [sys.executable, "-c", SERVICE, fate])
    log = tmp_path / "service.log"
    eventually(lambda: log.read_text().endswith("\n"))
    worker, task = (psutil.Process(int(pid)) for pid in log.read_text().split())
    processes.stop()
    assert eventually(lambda: has_ended(worker) and has_ended(task))


def test_waiting_ends_when_a_service_does(processes):
    processes.start("scheduler", [sys.executable, "-c", "raise SystemExit(4)"])
    with pytest.raises(DemoError, match=r"scheduler ended with status 4\. See .*scheduler\.log"):
        processes.wait_until(lambda: False, "nothing")
