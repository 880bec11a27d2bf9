"""Whatever is wrong with Lineal, a task ends as it would without it, and one line says what happened."""

import json
import sqlite3
from contextlib import closing

import pytest


@pytest.fixture
def lineage(ran, airflow):
    recorded = ran("faults")

    def have_reported():
        tasks = ("facets_hang", "catalog_hangs")
        return all(each.sent_lineage for task in tasks for each in recorded.tries(f"faults.{task}"))

    # Airflow hears of a task's success before its listener has waited out the deadline.
    airflow.wait_until(have_reported, "the reports of the tasks that hang")
    return recorded


def complaints(airflow, task):
    events = (json.loads(line)["event"] for line in airflow.task_log("faults", "first", task).splitlines())
    return [event for event in events if event.startswith("Lineal ")]


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ("home_is_a_file", "notes.db/inbox"),
        ("disk_full", "No space left on device"),
        ("disk_read_only", "Read-only file system"),
        ("disk_hangs", "no answer within 0.2 s"),
        ("api_down", "Connection refused"),
        ("api_hangs", "the API did not take it"),
        ("bad_setting", "LINEAL_DEADLINE is 'soon'"),
    ],
)
def test_report_cannot_be_delivered(lineage, airflow, data, task, cause):
    (complaint,) = complaints(airflow, task)
    assert cause in complaint
    with closing(sqlite3.connect(data / "notes.db")) as connection:
        assert connection.execute(f"select one from {task}").fetchall() == [(1,)]
    (only,) = lineage.tries(f"faults.{task}")
    assert (only.state, bool(only.executed), bool(only.sent_lineage)) == ("success", True, False)


def test_capture_starts_no_process_that_could_inherit_a_held_lock(lineage, data):
    assert lineage.types("main.watched").keys() == {"one"}
    assert not (data / "forked").exists()


def test_missing_home_is_made(lineage, airflow, data):
    assert complaints(airflow, "home_missing") == []
    assert len(list((data / "not" / "yet" / "made" / "inbox").glob("*.json"))) == 2


@pytest.mark.parametrize(("task", "kind"), [("facets_exit", "SystemExit"), ("facets_hang", "TimeoutError")])
def test_operators_facets_misbehave(lineage, airflow, task, kind):
    (complaint,) = complaints(airflow, task)
    assert kind in complaint
    assert kind in lineage.tries(f"faults.{task}")[0].gap


def test_catalog_that_hangs_costs_only_the_schemas(lineage, airflow):
    (complaint,) = complaints(airflow, "catalog_hangs")
    assert "could not read the schemas" in complaint
    assert lineage.sources("main.unread") == {"id": ["main.notes.id"]}


def test_reading_a_catalog_creates_no_file(lineage, airflow, data):
    assert not (data / "removed.duckdb").exists()
    assert complaints(airflow, "file_removed") == []
    assert lineage.evidence("faults.file_removed") == ["complete"]


def test_secrets_never_leave_the_task(lineage, data):
    sent = "".join(path.read_text() for path in (data / "undrained" / "inbox").iterdir())
    assert "'***', ? from notes" in sent
    assert "hunter2" not in sent


def test_sql_that_does_not_parse(ran, airflow):
    lineage = ran("unparsable", state="failed")
    assert [each.error for each in lineage.tries("unparsable.nonsense")] == ["OperationalError"]
    assert lineage.evidence("unparsable.nonsense") == ["intended"]
    assert "Lineal " not in airflow.task_log("unparsable", "first")


def test_locked_store_delays_the_lineage_and_not_the_task(lineage, airflow):
    lineage.datasets()
    with closing(sqlite3.connect(airflow.lineal_home / "lineal.db", timeout=60)) as connection:
        connection.execute("begin exclusive")
        run_id = airflow.run("store_locked")
    assert "Lineal " not in airflow.task_log("store_locked", run_id)
    assert lineage.sources("main.despite") == {"id": ["main.notes.id"]}
