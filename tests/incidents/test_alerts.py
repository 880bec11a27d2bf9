"""Alerts go through Airflow's SMTP notifier to a real mail server on loopback."""

import email
import email.policy
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller

from lineal.analysis.alerts.notices import Audience
from lineal.analysis.alerts.outbox import alert
from lineal.analysis.chores import CHORES
from lineal.analysis.lens import Lens
from lineal.analysis.rights import rights_of
from lineal.ingest.background import Chore, do_if_due, ingest_in_background
from lineal.questions.alerts import get_alerts
from lineal.store.coverage_tables import coverage_days
from lineal.store.database import Store
from tests.core.test_api import Viewer
from tests.support.observations import HOUR, START, ask, store_all, task_run
from tests.support.postgres import free_port

WHOLE, CUT = "id int, amount int", "id int"


@pytest.fixture
def clock(mocker):
    """Sets the time, in hours after the start."""
    now = mocker.patch("lineal.analysis.alerts.outbox.time").time
    mocker.patch("lineal.analysis.lens.time").time = now
    return lambda hour: setattr(now, "return_value", START + hour * HOUR)


@pytest.fixture
def mail(home, monkeypatch):
    box = SimpleNamespace(messages=[], refusing=False)

    async def handle_data(server, session, envelope):
        if box.refusing:
            return "451 Try again later"
        box.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    server = Controller(
        SimpleNamespace(handle_DATA=handle_data), "127.0.0.1", free_port(), server_hostname="localhost"
    )
    server.start()
    extra = {"disable_ssl": True, "disable_tls": True, "from_email": "airflow@example.com", "retry_limit": 0}
    connection = {"conn_type": "smtp", "host": "127.0.0.1", "port": server.port, "extra": extra}
    monkeypatch.setenv("AIRFLOW_CONN_ALERT_MAIL", json.dumps(connection))
    monkeypatch.setenv("AIRFLOW__LINEAL__ALERT_SMTP_CONN_ID", "alert_mail")
    monkeypatch.setenv("AIRFLOW__API__BASE_URL", "https://airflow.example.com/")
    yield box
    server.stop()


def load(hour, schema, tables=("raw",), task="load.raw"):
    return task_run(
        task, hour, *(f"truncate {name}" for name in tables), schemas=dict.fromkeys(tables, schema)
    )


def reader(
    hour, sql="create table mart as select amount from raw", name="mart", owner="finance@example.com", **more
):
    observation = task_run(f"report.{name}", hour, sql, **more)
    observation.jobs[0].owners = [owner]
    return observation


def rounds(store, clock, audience=None):
    """Returns a function that does a round at an hour, and gives what it sent."""
    audience = audience or Audience(
        "http://localhost", by_email=True, fallback_addresses=["data@example.com"]
    )

    def do(hour):
        sent = []
        clock(hour)
        alert(store, audience, lambda channel, recipient, notice: sent.append((recipient, notice)))
        return sent

    return do


def test_a_hundred_tables_make_one_mail_which_is_retried_and_resolved(store, mail, clock, command):
    from airflow_plugin.alerts import alert_chores

    (chore,) = alert_chores()

    def round_at(hour):
        clock(hour)
        chore.do(store)
        return len(mail.messages)

    tables = [f"raw_{number}" for number in range(100)]
    union = " union all ".join(f"select amount from {name}" for name in tables)
    store_all(store, reader(1, f'create table "<b>{{{{ 6 * 7 }}}}" as {union}'), load(2, WHOLE, tables))
    round_at(3)
    store_all(store, load(4, CUT, tables))
    mail.refusing = True
    assert round_at(5) == 0
    assert "Not sent to finance@example.com, waiting after 1 attempt (SMTPDataError" in command("alerts")
    mail.refusing = False
    assert [round_at(hour) for hour in (5.001, 5.1, 6)] == [0, 1, 1]
    body = mail.messages[0].get_body().get_content()
    assert mail.messages[0]["To"] == "finance@example.com"
    assert (
        mail.messages[0]["Subject"] == "[Lineal] A schema change in 100 datasets breaks what lies downstream"
    )
    assert body.count("column amount was removed") == 100
    assert "Seen by run run-4 of load" in body and "&lt;b&gt;{{ 6 * 7 }}" in body
    assert 'href="https://airflow.example.com/dags/load/plugin/lineage?view=drift"' in body

    store_all(store, load(7, WHOLE, tables))
    assert [round_at(hour) for hour in (8, 9)] == [2, 2]
    assert "Resolved" in mail.messages[1]["Subject"]
    assert all(each["event"]["reverted_at"] for each in command("alerts", "--json")["alerts"])


def test_nothing_is_sent_without_a_connection(home):
    from airflow_plugin.alerts import alert_chores

    assert alert_chores() == []


def test_old_harmless_undone_and_mended_drift_is_no_news(store, clock):
    do = rounds(store, clock)
    store_all(store, reader(1), load(2, "id int, amount text"), load(3, WHOLE))
    assert do(4) == do(4.5) == []
    store_all(store, load(5, "amount int, extra text"))
    assert do(6) == []
    store_all(store, load(7, "extra text"), load(8, "amount int, extra text"))
    assert do(9) == []
    store_all(
        store,
        load(10, "cents int, extra text"),
        reader(10.01, "create table mart as select cents as amount from raw", version="v2"),
    )
    assert do(11) == []


def test_each_owner_hears_once_of_their_own_when_the_run_is_over(either_store, clock):
    do, store = rounds(either_store, clock), either_store
    other = reader(1, "create table audit as select amount from second", "audit", "airflow")
    both = reader(1, "create table mart as select raw.amount, second.amount as b from raw, second")
    store_all(store, both, other, load(2, WHOLE), load(2, WHOLE, ["second"], "load.second"))
    do(3)
    running = task_run("load.second", 4, state="running")
    running.jobs[0].lineage = None
    store_all(store, load(4, CUT), running)
    assert do(4.5) == []
    store_all(store, load(4, CUT, ["second"], "load.second"))
    sent = dict(do(4.6))
    assert sorted(sent) == ["data@example.com", "finance@example.com"]
    assert "mart" not in str(sent["data@example.com"].lines)
    assert "2 datasets" in sent["finance@example.com"].subject
    store_all(store, load(3.5, CUT))
    assert do(6) == [], "a late observation moves the drift, and is no second drift"
    with store.read() as connection:
        rights = rights_of(Viewer(denied=frozenset({"report"})), connection)
        told = get_alerts(Lens(connection, rights=rights))
    assert [each.affected for each in told.alerts] == [[], []]


def test_two_servers_send_once_and_ingest_goes_on_meanwhile(either_store, clock):
    store, sent = either_store, []
    store_all(store, reader(1), load(2, WHOLE))
    rounds(store, clock)(3)
    store_all(store, load(4, CUT))
    clock(5)

    def send(*message):
        sent.append(message)
        store_all(store, reader(4.5))

    def server(_):
        with Store(store.settings) as own:
            alert(own, Audience("http://localhost", by_slack=True), send)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(server, range(4)))
    assert [channel for channel, *_ in sent] == ["slack"]
    assert ask(store, get_alerts).undelivered == []


def test_a_chore_has_one_turn_in_each_period(store, mocker):
    done, now = [], mocker.patch("lineal.ingest.background.time").time
    chore = Chore("count", 24 * HOUR, lambda _: done.append(now()))
    for hour in (5, 6, 23, 24, 30):
        now.return_value = hour * HOUR
        do_if_due(chore, store)
    assert done == [5 * HOUR, 24 * HOUR]


def test_the_worker_records_coverage_while_another_chore_hangs(store):
    store_all(store, reader(1))
    release = threading.Event()
    stop = ingest_in_background(lambda: store, [Chore("hang", 1, lambda _: release.wait()), *CHORES])
    try:
        for _ in range(600):
            with store.read() as connection:
                if days := connection.execute(coverage_days.select()).all():
                    break
            time.sleep(0.05)
    finally:
        stop.set()
        release.set()
    assert days
