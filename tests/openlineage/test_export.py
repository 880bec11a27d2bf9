import json

import attrs
import pytest
from openlineage.client import event_v2, facet_v2

from lineal.analysis.export import export
from lineal.analysis.lens import Lens
from lineal.analysis.openlineage_export import export_events
from lineal.analysis.rights import rights_of
from lineal.ingest.inbox import drain
from lineal.model import identity
from lineal.model.observation import DatasetReport, Description, Observation, Scope
from tests.openlineage.events import Outsider, tell
from tests.support.api import new_token, served
from tests.support.observations import START, ask, project, store_all, table, task_run

MODELS = {
    "paid": "select id, cents * 2 as doubled, 1 as one from orders where status = 'paid'",
    "daily": "select count(*) as n, sum(doubled) as total from paid group by id",
    "starred": "select * from unknown",
}


@pytest.fixture
def graph(store):
    files = [identity.dataset_from_uri(uri) for uri in ("s3://bucket/out/daily.csv", "/tmp/daily.csv")]
    lonely = DatasetReport(
        identity.asset("Weekly sales"), description=Description("dashboard", owners=["fin"])
    )
    store_all(
        store,
        project(1, MODELS, schemas={"orders": "id int, cents int, status text"}),
        task_run(
            "copy.two", 2, "create table x as select id from paid", "create table y as select n from daily"
        ),
        task_run("copy.out", 3, state="failed", evidence="intended", inputs=[table("daily")], outputs=files),
        Observation("declared", START, Scope("assets", "assets"), datasets=[lonely]),
    )
    return store


def test_an_export_gives_the_same_graph_again(graph, cli, new_store):
    lines = cli("export", "openlineage").stdout
    assert lines == cli("export", "openlineage").stdout
    copy = new_store()
    tell(copy, *map(json.loads, lines.splitlines()))
    assert ask(copy, export) == ask(graph, export)


def test_events_fit_the_clients_classes(graph, cli):
    classes = {
        kind._get_schema().rpartition("/")[2]: kind
        for module in (event_v2, *vars(facet_v2).values())
        for kind in getattr(module, "__dict__", {}).values()
        if attrs.has(kind) and hasattr(kind, "_get_schema")
    }
    events = json.loads(cli("export", "openlineage", "--json").stdout)
    assert {each["schemaURL"].rpartition("/")[2] for each in events} == {
        "RunEvent",
        "JobEvent",
        "DatasetEvent",
    }
    for each in events:
        classes[each["schemaURL"].rpartition("/")[2]](
            **{key: each[key] for key in each.keys() - {"schemaURL"}}
        )
        if "run" in each:
            event_v2.Run(**each["run"])
        holders = [each.get("job") or each["dataset"], *each.get("inputs", ()), *each.get("outputs", ())]
        for name, given in (pair for holder in holders for pair in holder["facets"].items()):
            if name != "lineal_columns":
                content = {key: value for key, value in given.items() if not key.startswith("_")}
                classes[given["_schemaURL"].rpartition("/")[2]](**content)
    paid = next(each for each in events if each.get("job", {}).get("name") == "shop.paid")
    lineage = paid["outputs"][0]["facets"]["columnLineage"]
    assert lineage["fields"]["doubled"]["inputFields"][0]["transformations"] == [
        {"type": "DIRECT", "subtype": "TRANSFORMATION"}
    ]
    assert [(each["field"], each["transformations"]) for each in lineage["dataset"]] == [
        ("status", [{"type": "INDIRECT", "subtype": "FILTER"}])
    ]


def test_hidden_jobs_are_left_out(graph):
    store_all(graph, task_run("shop.secret", 4, "create table salaries as select id from staff"))
    with graph.read() as connection:
        assert "salaries" in export_events(Lens(connection)).model_dump_json()
        seen = export_events(Lens(connection, rights=rights_of(Outsider(), connection))).model_dump_json()
    assert not any(name in seen for name in ("secret", "salaries", "staff"))


def test_forwarding(graph, cli, new_store, monkeypatch):
    catalog = new_store()
    with served(catalog) as url:
        assert "OPENLINEAGE_API_KEY" in str(cli("export", "openlineage", "--to", f"{url}/lineal").exception)
        monkeypatch.setenv("OPENLINEAGE_API_KEY", new_token(catalog, "ingest"))
        assert cli("export", "openlineage", "--to", f"{url}/lineal").stdout == "Sent 6 events.\n"
    drain(catalog)
    assert ask(catalog, export) == ask(graph, export)
    assert "after 0 of 6" in str(cli("export", "openlineage", "--to", url).exception)
