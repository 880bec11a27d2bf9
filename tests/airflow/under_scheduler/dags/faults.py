"""Tasks that do real work while something is wrong with Lineal."""

import errno
import os
import socket
import sys
import threading
from pathlib import Path

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.duckdb.hooks.duckdb import DuckDBHook
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.sdk import DAG, BaseOperator, Variable, get_parsing_context, task
from airflow.sdk.log import mask_secret

DATA = Path(os.environ["DATA"])


def failing_with(code):
    def fail(_):
        raise OSError(code, os.strerror(code))

    return fail


def hang(*_):
    threading.Event().wait()


def report_to_silent_port(is_listening):
    port = socket.socket()
    port.bind(("127.0.0.1", 0))
    if is_listening:
        port.listen()
    os.environ.update(
        LINEAL_URL=f"http://127.0.0.1:{port.getsockname()[1]}",
        LINEAL_HOME=str(DATA / "worker"),
        LINEAL_DEADLINE="1",
    )
    return port


def note_new_processes(event, _):
    if event in ("os.fork", "os.posix_spawn", "subprocess.Popen"):
        (DATA / "forked").touch()


# The file is parsed in each task's own process, before any listener hears of the task.
match get_parsing_context().task_id:
    case "home_missing":
        os.environ["LINEAL_HOME"] = str(DATA / "not" / "yet" / "made")
    case "home_is_a_file":
        os.environ["LINEAL_HOME"] = str(DATA / "notes.db")
    case "disk_full":
        os.fsync = failing_with(errno.ENOSPC)
    case "disk_read_only":
        os.fsync = failing_with(errno.EROFS)
    case "disk_hangs":
        os.fsync, os.environ["LINEAL_DEADLINE"] = hang, "0.2"
    case "api_down" | "api_hangs" as fault:
        kept_open = report_to_silent_port(fault == "api_hangs")
    case "watched":
        sys.addaudithook(note_new_processes)
    case "bad_setting":
        os.environ["LINEAL_DEADLINE"] = "soon"
    case "catalog_hangs" | "facets_hang":
        os.environ["LINEAL_DEADLINE"] = "2"
    case "secret":
        os.environ["LINEAL_HOME"] = str(DATA / "undrained")


class WithFacets(BaseOperator):
    def execute(self, context):
        pass

    def get_openlineage_facets_on_start(self):
        if self.task_id == "facets_exit":
            raise SystemExit(1)
        hang()


with DAG("faults"):
    for name in (
        "home_missing",
        "home_is_a_file",
        "disk_full",
        "disk_read_only",
        "disk_hangs",
        "api_down",
        "api_hangs",
        "watched",
        "bad_setting",
    ):
        SQLExecuteQueryOperator(task_id=name, conn_id="notes", sql=f"create table {name} as select 1 as one")

    WithFacets(task_id="facets_exit")
    WithFacets(task_id="facets_hang")

    @task
    def catalog_hangs():
        import sqlite3

        SqliteHook("notes").run("create table unread as select id from notes")
        sqlite3.connect = hang

    @task
    def file_removed():
        DuckDBHook(database=str(DATA / "removed.duckdb")).run("create table brief as select 1 as one")
        (DATA / "removed.duckdb").unlink()

    @task
    def secret():
        mask_secret("hunter2-told-directly")
        sql = f"select id as \"{Variable.get('api_secret')}\", 'hunter2-told-directly', ? from notes"
        SqliteHook("notes").get_records(sql, parameters=["hunter2-bound"])

    catalog_hangs()
    file_removed()
    secret()

with DAG("unparsable"):
    SQLExecuteQueryOperator(task_id="nonsense", conn_id="notes", sql="insert into (((select from")

with DAG("store_locked"):
    SQLExecuteQueryOperator(
        task_id="build", conn_id="notes", sql="create table despite as select id from notes"
    )
