import gzip
import json

import httpx
import pytest
from openlineage.client import OpenLineageClient, event_v2, facet_v2
from openlineage.client.transport.http import HttpConfig, HttpTransport

from lineal.api import receiving
from lineal.ingest import events as ingesting
from lineal.ingest.inbox import drain, quarantined
from tests.openlineage.events import event, run_id, runs
from tests.support.api import new_token
from tests.support.observations import WAREHOUSE, flows, inputs

GOOD = [event("COMPLETE", f"job{number}", 1, ["a"], [f"b{number}"]) for number in range(2)]
BAD = GOOD[0] | {"inputs": [{"namespace": "hunter2"}]}


@pytest.fixture
def post(endpoint):
    url, key = endpoint
    with httpx.Client(
        base_url=f"{url}api/v1", headers={"Authorization": f"Bearer {key}"}, trust_env=False
    ) as client:
        yield client.post


def test_the_real_client_with_gzip(store, endpoint):
    url, key = endpoint
    config = HttpConfig.from_dict(
        {"url": url, "compression": "gzip", "auth": {"type": "api_key", "apiKey": key}}
    )
    client = OpenLineageClient(transport=HttpTransport(config))
    lineage = facet_v2.column_lineage_dataset
    fields = {"total": lineage.Fields([lineage.InputField(WAREHOUSE, "shop.public.orders", "cents")])}
    totals = event_v2.OutputDataset(
        WAREHOUSE, "shop.public.totals", facets={"columnLineage": lineage.ColumnLineageDatasetFacet(fields)}
    )
    now, job = "2026-01-01T00:00:00Z", event_v2.Job("app", "sum")
    run = event_v2.Run(run_id("sum"))
    client.emit(
        event_v2.RunEvent(
            eventTime=now, eventType=event_v2.RunState.COMPLETE, run=run, job=job, outputs=[totals]
        )
    )
    client.emit(
        event_v2.JobEvent(
            eventTime=now, job=event_v2.Job("app", "read"), inputs=[event_v2.InputDataset("s3://b", "k")]
        )
    )
    client.emit(event_v2.DatasetEvent(eventTime=now, dataset=event_v2.StaticDataset("crm", "people")))
    assert drain(store).stored == 3
    assert flows(store) == {"orders.cents -> totals.total"}
    assert set(inputs(store)) == {"orders", "totals", "s3://b/k", "crm.people"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (json.dumps(BAD), "inputs.0.name"),
        (json.dumps(GOOD[0] | {"eventType": "DONE"}), "eventType"),
        (json.dumps(GOOD[0] | {"eventTime": "hunter2"}), "eventTime"),
        (json.dumps(GOOD[0] | {"job": {"name": "a\0"}}), "job.name"),
        (
            json.dumps(GOOD[0] | {"outputs": [{"namespace": "postgres://h:hunter2", "name": "t"}]}),
            "outputs.0.namespace",
        ),
        (json.dumps(GOOD[0] | {"outputs": ["postgres://[hunter2/t"], "job": 1}), "job"),
        ("{}", "job"),
        ("[]", "/lineage/batch"),
        ("{", "not JSON"),
        pytest.param("[" * 100_000, "nested", id="deep"),
    ],
)
def test_a_bad_event_is_refused_by_field(post, body, named):
    answer = post("/lineage", content=body)
    assert answer.status_code == 400
    assert named in answer.text
    assert "hunter2" not in answer.text


def test_the_guards(store, post, monkeypatch):
    assert post("/lineage", json=GOOD[0], headers={"Authorization": "Bearer lineal_x"}).status_code == 401
    ci = {"Authorization": f"Bearer {new_token(store, 'ci')}"}
    assert post("/lineage/batch", json=GOOD, headers=ci).status_code == 403
    monkeypatch.setattr(receiving, "MAX_BODY_BYTES", 1000)
    packed = gzip.compress(b" " * 2000)
    assert post("/lineage", content=packed, headers={"Content-Encoding": "gzip"}).status_code == 413
    assert drain(store).stored == 0


def test_a_batch_keeps_the_good_events(store, post):
    answer = post("/lineage/batch?env=test", json=[GOOD[0], BAD, GOOD[1]]).json()
    assert (answer["status"], answer["summary"]["successful"]) == ("partial_success", 2)
    assert [each["index"] for each in answer["failed_events"]] == [1]
    drain(store)
    assert inputs(store, environment="test") == {"a": [], "b0": ["a"], "b1": ["a"]}
    assert inputs(store) == {}


def test_an_event_that_cannot_be_stored_does_not_take_its_neighbours_along(store, post, mocker):
    def failing(store, observation, real=ingesting.ingest):
        if "job0" in [job.name for job in observation.jobs]:
            raise RuntimeError
        real(store, observation)

    mocker.patch.object(ingesting, "ingest", failing)
    for each in GOOD:
        post("/lineage", json=each)
    drain(store)
    assert runs(store) == [("job1", "success")]
    assert len(quarantined(store.settings)) == 1


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(GOOD, indent=2),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, GOOD)),
        "".join(json.dumps(each, indent=2) for each in GOOD),
    ],
    ids=["array", "lines", "one after another"],
)
def test_files(store, cli, tmp_path, text):
    (file := tmp_path / "events.json").write_bytes(text.encode())
    assert "Stored 2 events" in cli("ingest", "openlineage", file).output
    assert len(runs(store)) == 2


def test_a_files_bad_events_are_counted_and_placed(store, cli, tmp_path):
    lines = ['{"job":', json.dumps(GOOD[0]), json.dumps(BAD), json.dumps(GOOD[1])]
    (file := tmp_path / "events.jsonl").write_text("\n".join(lines))
    message = str(cli("ingest", "openlineage", file, tmp_path / "missing").exception)
    for part in ("3 bad", "line 1: not JSON", "line 3: inputs.0.name", "missing: cannot be read"):
        assert part in message
    assert len(runs(store)) == 2


def test_files_go_to_the_api_if_one_is_set(store, cli, endpoint, tmp_path, monkeypatch):
    (file := tmp_path / "events.json").write_text(json.dumps(GOOD))
    monkeypatch.setenv("LINEAL_URL", endpoint[0])
    monkeypatch.setenv("LINEAL_TOKEN", endpoint[1])
    assert "Stored 2 events" in cli("ingest", "openlineage", file).output
    assert len(runs(store)) == 2
