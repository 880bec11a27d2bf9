"""Secrets that real tasks and dbt handle appear nowhere in the store, the API's answers or Lineal's logs."""

import json
import re

import pytest

from lineal.api.app import create_api
from lineal.emit import new_name, write_private
from lineal.store.ids import public_id
from tests.access.asking import operations
from tests.support.postgres import free_port

SECRET = re.compile(r"hunter2.{,60}", re.IGNORECASE)
OWN_LINE = re.compile(r'Lineal|(\[|"logger": ?")(lineal|airflow_plugin|sqlglot)')
PROJECT = {
    "dbt_project.yml": """{name: vault, profile: vault, on-run-end: ["{{ log('dbt_hooks.capture') }}"]}""",
    "models/salted.sql": "select id, '{{ var('word') }}' || '{{ env_var('WORD') }}' as s from people",
    "models/failing.sql": "select '{{ var('word') }}'::int as number from {{ ref('salted') }}",
}


@pytest.fixture(scope="module")
def lineage(ran, airflow, postgres, data):
    database = postgres.create_database("vault")
    with postgres.connect(database) as connection:
        connection.execute("create table people (id int, name text); create table kept (id int, note text)")
    server = {"host": postgres.host, "port": postgres.port, "password": "hunter2-password"}
    vault = server | {"conn_type": "postgres", "login": postgres.user, "schema": database}
    vault["extra"] = json.dumps({"application_name": "hunter2-extra"})
    airflow.api("POST", "/connections", connection_id="vault", **vault)
    airflow.api("POST", "/connections", connection_id="closed", **vault | {"port": free_port()})
    airflow.api("POST", "/variables", key="ordinary", value="hunter2-variable")
    output = server | {"type": "postgres", "user": postgres.user, "dbname": database, "schema": "public"}
    profiles = json.dumps({"vault": {"target": "prod", "outputs": {"prod": output}}})
    for name, text in (PROJECT | {"profiles.yml": profiles}).items():
        write_private(data / "vault" / name, text.encode())
    recorded = ran("planted", state="failed")
    recorded.datasets()
    return recorded


def test_the_secrets_were_handled_and_the_lineage_is_there(lineage, airflow):
    log = airflow.task_log("planted", "first")
    assert {"variable", "bound", "refused", "exception", "var"} <= set(re.findall(r"hunter2-(\w+)", log))
    assert "vault.public.people.name" in lineage.sources("vault.public.kept")["note"]
    assert lineage.sources("vault.public.salted")["id"] == ["vault.public.people.id"]
    assert lineage.tries("vault.failing")[0].state == "failed"


def test_none_is_in_the_stores_bytes(lineage, airflow):
    stored = b"".join(path.read_bytes() for path in airflow.lineal_home.glob("lineal.db*")).decode("latin-1")
    assert "planted.literals" in stored
    assert SECRET.findall(stored) == []


def test_none_is_in_an_answer(lineage, airflow):
    datasets = lineage.query(
        "select id, name from datasets where name like 'vault%' or instance = 's3://lake'"
    )
    subjects = [
        {"dag_id": "planted", "dag": "planted", "q": "planted", "name": name, "dataset": name}
        | dict.fromkeys(("id", "dataset_id"), public_id(key))
        for key, name in datasets
    ]
    reading = [each for each in operations(create_api(None, lambda: None).openapi()) if each[0] == "GET"]
    answers = {}
    for _, path, operation in reading:
        names = {each["name"] for each in operation.get("parameters", [])}
        for subject in subjects:
            query = {name: subject[name] for name in names & subject.keys()}
            request = airflow.client.build_request("GET", f"/lineal{path.format(**subject)}", params=query)
            answers[request.url] = answers.get(request.url) or airflow.client.send(request)
    assert len({url.path for url, answer in answers.items() if answer.is_success}) > 0.7 * len(reading)
    assert any("'***" in answer.text for answer in answers.values())
    assert [found for answer in answers.values() for found in SECRET.findall(answer.text)] == []


def test_none_is_in_lineals_logs_even_at_debug_level(lineage, airflow):
    cut_short = airflow.lineal_home / "inbox" / f"{new_name()}.json"
    write_private(cut_short, b'{"jobs": [{"lineage": {"statements": [{"sql": "select \'hunter2-cut')
    server_log = airflow.logs / "api-server.log"
    airflow.wait_until(lambda: f"set aside the observation {cut_short.stem}" in server_log.read_text(), "it")
    listed = airflow.lineal("quarantine", "list").stdout
    for path in (airflow.lineal_home / "quarantine").glob(f"{cut_short.stem}.*"):
        path.unlink()
    # Airflow and dbt log a task's SQL and errors themselves, and the scheduler repeats its tasks' logs.
    shared_logs = airflow.task_log("planted", "first") + (airflow.logs / "scheduler.log").read_text()
    own_lines = [line for line in shared_logs.splitlines() if OWN_LINE.search(line)]
    assert any("could not read the schemas" in line for line in own_lines)
    assert SECRET.findall("\n".join([*own_lines, listed, server_log.read_text()])) == []
