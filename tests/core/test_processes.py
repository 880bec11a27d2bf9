"""Ingest outlives its workers, and leaves no process and no paused collector behind."""

import gc
import multiprocessing
import select
import subprocess
import sys
from pathlib import Path

import pytest

from lineal.garbage import collector_paused
from lineal.ingest.workers import Workers
from lineal.ingest.writer import ingest
from tests.support.observations import flows, project

KILLED_AMID_WORK = """
import multiprocessing, os, signal
from lineal.ingest.workers import Workers
from tests.support.observations import project
workers = Workers()
workers.get_ready_for(100)
workers.read_ahead(project(1, {f"m{n}": "select 1 as x" for n in range(100)}), b"key")
print(len(multiprocessing.active_children()), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_what_a_killed_worker_had_is_resolved_all_the_same(store):
    built = project(1, {f"m{number}": "select x from a" for number in range(100)})
    with Workers() as workers:
        workers.get_ready_for(100)
        workers.read_ahead(built, store.mask_key)
        for worker in multiprocessing.active_children():
            worker.kill()
        ingest(store, built, workers=workers)
    assert len(flows(store)) == 100


def test_workers_end_with_a_parent_that_is_killed():
    command, root = [sys.executable, "-c", KILLED_AMID_WORK], Path(__file__).parents[2]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=root) as parent:
        if not int(parent.stdout.readline()):
            pytest.skip("one core gets no workers")
        # The pipe ends when the last process that inherited it does.
        assert select.select([parent.stdout], [], [], 30)[0]
        assert parent.stdout.read() == b""


def test_a_pause_that_begins_as_another_threads_ends_leaves_the_collector_on(mocker):
    mocker.patch("gc.isenabled", return_value=False)
    with collector_paused():
        pass
    mocker.stopall()
    assert gc.isenabled()
