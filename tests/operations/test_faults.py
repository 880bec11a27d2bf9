"""After each fault, the graph is that of an undisturbed run."""

import errno
import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg
import pytest
from sqlalchemy import event

from lineal import emit, spool
from lineal.api.clocks import shift
from lineal.errors import StoreError
from lineal.ingest.inbox import Drained, drain, queues_of, waiting
from lineal.ingest.queues import TableQueue, leave
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.location import located
from tests.operations.pipeline import PATIENCE, cli, history, picture, wait_until
from tests.support.api import new_token, served
from tests.support.observations import DAY, flows, store_all
from tests.support.postgres import free_port


def worker(folder, url, token):
    return Settings(folder / "worker", report_url=url, token=token, deadline=PATIENCE)


def settled(store):
    """The picture once the servers have ingested all that they acknowledged."""

    def is_idle():
        with suppress(StoreError):
            return not TableQueue(store).waiting()

    wait_until(is_idle)
    assert TableQueue(store).quarantined() == []
    return picture(store)


@contextmanager
def held_in_mid_write(postgres, database):
    """Stops ingest at a table that it writes late. Yields a wait for the stopped backend's id."""
    stopped = "select pid from pg_locks where not granted and relation = 'lineal.spans'::regclass"
    connection = postgres.connect(database)
    try:
        connection.execute("begin; lock table lineal.spans in exclusive mode")
        yield lambda: wait_until(lambda: connection.execute(stopped).fetchone())[0]
    finally:
        connection.close()


def test_a_server_killed_in_mid_write_loses_nothing_that_it_acknowledged(
    shared_store, start_servers, own_postgres, database, undisturbed, tmp_path
):
    [(process, url)] = start_servers(1)
    settings = worker(tmp_path, url, new_token(shared_store, "ingest"))
    with held_in_mid_write(own_postgres, database) as stopped_backend:
        for observation in history():
            emit.deliver(observation, settings)
        stopped_backend()
        process.kill()
        process.wait()
    assert flows(shared_store) == set()
    assert len(TableQueue(shared_store).waiting()) == len(history())
    start_servers(1)
    assert settled(shared_store) == undisturbed


def test_postgresql_killed_in_mid_write(
    shared_store, start_servers, own_postgres, database, undisturbed, tmp_path
):
    [(_, url)] = start_servers(1)
    settings = worker(tmp_path, url, new_token(shared_store, "ingest"))
    *early, last = history()
    with held_in_mid_write(own_postgres, database) as stopped_backend:
        for observation in early[:4]:
            emit.deliver(observation, settings)
        # PostgreSQL then ends every other backend, and recovers from its log.
        os.kill(stopped_backend(), signal.SIGKILL)
        for observation in early[4:]:
            with suppress(StoreError):
                emit.deliver(observation, settings)

    def is_delivered():
        with suppress(StoreError, psycopg.Error):
            emit.deliver(last, settings)
            return not spool.spooled(settings)

    wait_until(is_delivered)
    assert settled(shared_store) == undisturbed


def test_32_writers_on_two_servers_that_made_the_store_together(start_servers, undisturbed, tmp_path):
    urls = [url for _, url in start_servers(2)]
    reports = history() * 4
    random.Random(1).shuffle(reports)
    with Store(located(Settings.load())) as store, ThreadPoolExecutor(len(reports)) as pool:
        token = new_token(store, "ingest")
        workers = [worker(tmp_path, urls[number % 2], token) for number in range(len(reports))]
        list(pool.map(emit.deliver, reports, workers))
        assert settled(store) == undisturbed
    assert not list(tmp_path.rglob("*.json"))


def test_32_processes_write_the_inbox_while_it_is_drained(store, undisturbed):
    write = (
        "import sys, pathlib; from lineal import emit;"
        "emit.write_private(pathlib.Path(sys.argv[1], emit.new_name() + '.json'), sys.argv[2].encode())"
    )
    commands = [[sys.executable, "-c", write, store.settings.inbox, emit.encode(each)] for each in history()]
    writers, stored = [subprocess.Popen(command) for command in commands * 4], []

    def are_done():
        statuses = [writer.poll() for writer in writers]
        stored.append(drain(store).stored)
        return None not in statuses

    wait_until(are_done)
    assert (sum(stored), picture(store)) == (32, undisturbed)


def test_an_ingest_worker_killed_in_mid_write_on_sqlite(store, undisturbed):
    for observation in history():
        emit.deliver(observation, store.settings)
    dying = (
        "import os; from lineal.ingest import writer; from lineal.cli.session import open_store;"
        "writer.reread_borrowers = lambda *_: os.kill(os.getpid(), 9); open_store().__enter__()"
    )
    assert subprocess.run([sys.executable, "-c", dying]).returncode == -signal.SIGKILL
    assert flows(store) == set()
    assert drain(store) == Drained(stored=len(history()))
    assert picture(store) == undisturbed


@contextmanager
def broken_server(fault):
    if fault == "down":
        yield f"http://127.0.0.1:{free_port()}"
        return
    release = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            if fault == "hanging":
                release.wait()
            else:
                self.send_error(fault)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        release.set()
        server.shutdown()


@pytest.mark.parametrize("fault", ["down", "hanging", 500, 404, 401])
def test_what_the_server_did_not_take_follows_the_next_task(store, undisturbed, tmp_path, fault):
    *early, last = history()
    token = new_token(store, "ingest")
    with broken_server(fault) as url:
        hurried = replace(worker(tmp_path, url, token), deadline=0.2 if fault == "hanging" else PATIENCE)
        for observation in early:
            with pytest.raises(StoreError, match="did not take it") as error:
                emit.deliver(observation, hurried)
            assert token not in str(error.value)
    wait_until(lambda: len(spool.spooled(hurried)) == len(early))
    with served(store) as url:
        emit.deliver(last, worker(tmp_path, url, token))
    assert (spool.spooled(hurried), drain(store).stored) == ([], len(history()))
    assert picture(store) == undisturbed


def test_a_server_whose_disk_is_full_acknowledges_nothing(store, undisturbed, tmp_path, mocker):
    *early, last = history()
    with served(store) as url:
        settings = worker(tmp_path, url, new_token(store, "ingest"))
        full = mocker.patch(
            "lineal.ingest.queues.write_private", side_effect=OSError(errno.ENOSPC, "No space")
        )
        for observation in early:
            with pytest.raises(StoreError, match=r"503.*No space.*It waits in"):
                emit.deliver(observation, settings)
        mocker.stop(full)
        emit.deliver(last, settings)
    drain(store)
    assert picture(store) == undisturbed


def test_a_worker_whose_disk_is_full_says_that_the_report_is_lost(tmp_path, mocker):
    mocker.patch("os.fsync", side_effect=OSError(errno.ENOSPC, "No space"))
    with broken_server("down") as url, pytest.raises(StoreError, match=r"It is lost.*No space"):
        emit.deliver(history()[0], worker(tmp_path, url, "lineal_x"))
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_full_store_keeps_the_inbox_until_there_is_room(store, undisturbed):
    def fill(connection, *_):
        connection.execute("pragma max_page_count = 1")

    for observation in history():
        emit.deliver(observation, store.settings)
    big = history()[0]
    big.jobs[0].owners = ["x" * 100_000]
    big.at -= DAY
    big.scope.key, big.environment = "other", "other"
    emit.deliver(big, store.settings)
    event.listen(store.engine, "checkout", fill)
    for _ in range(5):
        with pytest.raises(StoreError, match="Free some space"):
            drain(store)
    event.remove(store.engine, "checkout", fill)
    store.engine.dispose()
    assert drain(store).quarantined == 0
    assert picture(store) == undisturbed


def test_a_store_that_the_kernel_lets_grow_no_further_loses_nothing(store, undisturbed):
    for observation in history():
        emit.deliver(observation, store.settings)
    store.engine.dispose()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    limited = subprocess.run(["lineal", "drift"], preexec_fn=limit_files, capture_output=True, text=True)
    assert "The latest runs are left out" in limited.stderr
    assert waiting(store.settings)
    assert drain(store).quarantined == 0
    assert picture(store) == undisturbed


def test_a_file_cut_short_is_listed_and_can_be_retried_once_whole(store, undisturbed):
    for observation in history():
        emit.deliver(observation, store.settings)
    file = waiting(store.settings)[5]
    whole = file.read_bytes()
    file.write_bytes(whole[:200])
    assert f"{file.stem}  content: Invalid JSON" in cli("quarantine", "list").stdout
    assert picture(store) != undisturbed
    assert "1 set aside once more" in cli("quarantine", "retry", status=1).stdout
    (store.settings.quarantine / file.name).write_bytes(whole)
    cli("quarantine", "retry", file.stem)
    assert cli("quarantine", "list").stdout == "Nothing is in quarantine.\n"
    assert picture(store) == undisturbed


def test_what_keeps_killing_servers_is_set_aside_in_the_database(shared_store, undisturbed, mocker):
    for observation in history():
        leave(shared_store, emit.encode(observation))
    fatal = mocker.patch("lineal.ingest.writer.record_jobs", side_effect=SystemExit)
    for _ in range(3):
        with pytest.raises(SystemExit):
            drain(shared_store)
    mocker.stop(fatal)
    assert "cut short 3 times" in cli("quarantine", "list").stdout
    cli("quarantine", "retry")
    assert picture(shared_store) == undisturbed
    assert not [queue for queue in queues_of(shared_store) if queue.waiting() or queue.quarantined()]


@pytest.mark.parametrize("skew", [-400 * DAY, 400 * DAY])
def test_a_host_with_a_skewed_clock_gives_the_same_lineage(store, undisturbed, tmp_path, mocker, skew):
    clock = mocker.patch("lineal.spool.time", wraps=time)
    clock.time = lambda: time.time() + skew
    with served(store) as url:
        settings = worker(tmp_path, url, new_token(store, "ingest"))
        for observation in history():
            if observation.source == "dbt":
                shift(observation, skew)
                emit.deliver(observation, settings)
            else:
                store_all(store, observation)
    drain(store)
    now, *_, past = picture(store)
    assert (now, past) == (undisturbed[0], undisturbed[-1])
