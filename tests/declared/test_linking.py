import itertools
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import event

from lineal.analysis.declarations import declared
from lineal.analysis.export import export
from lineal.analysis.facts import describe
from lineal.analysis.finding import find
from lineal.analysis.loose_ends import find_loose_ends
from lineal.model.declared import Annotation, Person, Team, Term
from lineal.model.observation import DatasetReport, Description
from lineal.settings import Settings
from lineal.sources.declared.observe import observe
from lineal.store.database import Store
from tests.support.api import new_token, served
from tests.support.observations import DAY, ask, flows, project, store_all, table, task_run

DASHBOARD = """
    assets:
      - type: dashboard
        name: Weekly sales
        owner: finance@example.com
        dependsOn: [daily.revenue]
"""
MANUAL_STEP = """
    manual_steps:
      - {name: Forecast, owner: finance, reason: No pipeline yet, inputs: daily.revenue, outputs: s3://plans/q1.csv%s}
"""


def warehouse(hour=1, daily="select id, total as revenue from orders"):
    return project(hour, {"daily": daily}, schemas={"orders": "id int, total int"})


def facts(store, name):
    return ask(store, lambda lens: next(iter(describe(lens, [find(lens, name).id]).values())))


def test_an_asset_is_reached_only_from_the_columns_that_it_reads(store, declare, reached, cli):
    store_all(store, warehouse())
    assert declare(DASHBOARD).endswith("assets.yml: 1 asset.\n")
    assert reached("orders.total") == {"daily.revenue", "Weekly sales"}
    assert reached("orders.id") == {"daily.id"}
    assert "Weekly sales" not in str(cli("impact", "orders.id", "--change", "logic", "--json"))
    affected = {each["name"]: each for each in cli("impact", "daily.revenue", "--json")["affected"]}
    dashboard = affected["Weekly sales"]
    assert (dashboard["type"], dashboard["effect"]) == ("dashboard", "breaks")
    assert dashboard["owners"] == ["finance@example.com"]


def test_a_column_is_traced_from_an_application_to_a_field(store, declare, reached):
    store_all(store, warehouse())
    declare("""
        assets:
          - {type: ML model, name: Churn, depends_on: features.spend}
          - {type: reverse-etl, name: CRM sync, depends_on: daily}
          - type: ml_feature
            name: features
            fields: [{name: spend, depends_on: DAILY.Revenue}, {name: key, depends_on: daily.id}]
          - {type: application, name: Checkout, fields: [{name: price, feeds: orders.total}]}
    """)
    assert reached("Checkout.price") == {
        "orders.total",
        "daily.revenue",
        "features.spend",
        "Churn",
        "CRM sync",
    }
    assert "Churn" not in reached("orders.id")


def test_an_application_feeds_a_table_without_a_gap(store, declare, reached):
    store_all(store, warehouse())
    declare("asset: {type: application, name: Checkout, feeds: orders}")
    assert reached("daily.revenue", "--up") == {"orders.total", "Checkout"}
    assert facts(store, "orders").gap is None


def test_an_application_does_not_hide_another_writers_gap(store, declare):
    store_all(store, task_run("load.orders", 1, inputs=[table("feed")], outputs=[table("orders")]))
    declare("asset: {type: application, name: Checkout, feeds: orders}")
    assert facts(store, "orders").gap == "only table lineage was reported"


def test_an_asset_may_be_named_after_its_table(store, declare, reached):
    store_all(store, warehouse())
    declare("asset: {type: dashboard, name: daily, depends_on: daily}")
    assert reached("public.daily") == {"daily"}


def test_a_mistyped_name_is_reported_and_is_a_gap(store, declare, cli):
    store_all(store, warehouse())
    told = "line 6: Weekly sales names daily.revenu, which matches nothing."
    told += " Did you mean shop.public.daily.revenue?"
    assert told in declare(DASHBOARD.replace("revenue", "revenu"))
    assert told in cli("unlinked")
    assert told in cli("doctor")
    assert facts(store, "Weekly sales").gap == "not linked: daily.revenu matches nothing"


def test_a_name_links_when_its_column_appears_and_reports_when_it_goes(store, declare, reached, cli):
    declare(DASHBOARD)
    store_all(store, warehouse(1, "select id from orders"))
    assert [each["problem"] for each in cli("unlinked", "--json")] == ["matches nothing"]
    store_all(store, warehouse(2))
    assert reached("daily.revenue") == {"Weekly sales"}
    assert (cli("unlinked", "--json"), facts(store, "Weekly sales").gap) == ([], None)
    store_all(store, warehouse(3, "select id from orders"))
    assert [each["problem"] for each in cli("unlinked", "--json")] == ["is a column that has been dropped"]
    assert reached("daily.revenue") == {"Weekly sales"}


def test_a_column_that_a_late_schema_reveals_links(store, declare, reached):
    declare("asset: {type: api, name: Totals, depends_on: total_copy}")
    store_all(store, task_run("load.copy", 1, "create table copy as select * from orders"))
    store_all(store, task_run("load.scan", 0, "select 1 from orders", schemas={"orders": "total_copy int"}))
    assert ask(store, find_loose_ends)[0].suggestions == [
        "shop.public.copy.total_copy",
        "shop.public.orders.total_copy",
    ]


def test_a_namesake_makes_a_name_ambiguous_until_it_retires(store, declare, cli, reached):
    declare(DASHBOARD)
    elsewhere = project(1, {})
    elsewhere.scope.key = elsewhere.scope.family = "other"
    namesake = table("daily", "postgres://other:5432")
    elsewhere.datasets = [DatasetReport(namesake, description=Description())]
    store_all(store, elsewhere)
    assert reached("daily.revenue") == {"Weekly sales"}
    declare(DASHBOARD.replace(".revenue", ""))
    store_all(store, warehouse())
    (loose,) = cli("unlinked", "--json")
    assert loose["problem"] == "matches several things"
    assert loose["suggestions"] == [
        f"postgres://{host}:5432/shop.public.daily" for host in ("other", "warehouse")
    ]
    declare(
        DASHBOARD.replace("daily.revenue", "'postgres://warehouse:5432/shop.public.daily.revenue'"), "b.yml"
    )
    assert flows(store) and len(cli("unlinked", "--json")) == 1
    elsewhere.at += DAY
    elsewhere.datasets = [DatasetReport(table("other"), description=Description())]
    store_all(store, elsewhere)
    assert cli("unlinked", "--json") == []


def test_the_order_of_arrival_does_not_matter(write, tmp_path, postgres):
    features = write(
        "a.yml", "asset: {type: ml_feature, name: f, fields: [{name: x, depends_on: daily.revenue}]}"
    )
    model = write("b.yml", "asset: {type: ml_model, name: m, fields: [{name: y, depends_on: [f.x, f.z]}]}")
    orders = list(itertools.permutations([observe(features), observe(model), warehouse()]))
    urls = [*[None] * (len(orders) - 1), postgres.url(postgres.create_database(), "postgresql+psycopg")]
    graphs = []
    for number, (observations, url) in enumerate(zip(orders, urls, strict=True)):
        with Store(Settings(home=tmp_path / str(number), db=url)) as store:
            store_all(store, *observations)
            graphs.append((ask(store, export), ask(store, find_loose_ends)))
            assert {"daily.revenue -> f.x", "f.x -> m.y"} <= flows(store)
    assert all(graph == graphs[0] for graph in graphs)


def test_a_run_that_changes_nothing_links_nothing(store, declare):
    declare(DASHBOARD.replace("revenue", "revenu"))
    store_all(store, warehouse(1), warehouse(2))
    queries = []
    event.listen(store.engine, "before_cursor_execute", lambda *given: queries.append(given[2]))
    store_all(store, warehouse(3))
    assert queries
    assert not [query for query in queries if "watched_words" in query or "loose_ends" in query]


def test_connectors_map_columns(store, declare):
    store_all(
        store,
        warehouse(),
        task_run("a.b", 1, "select 1 from landed", schemas={"landed": "id int, extra int"}),
    )
    declare("""
        connectors:
          - name: Billing
            tool: Airbyte
            tables:
              - from: mysql://etl:hunter2@billing/billing/invoices
                to: orders
                columns: {total: [net, tax]}
              - {from: orders, to: landed, columns: same}
    """)
    assert {"billing.invoices.net -> orders.total", "billing.invoices.tax -> orders.total"} < flows(store)
    assert {flow for flow in flows(store) if "landed" in flow} == {"orders.id -> landed.id"}
    assert not any(b"hunter2" in path.read_bytes() for path in store.settings.home.glob("lineal.db*"))


def test_a_manual_step_is_due_a_week_after_it_was_first_declared(store, write, reached):
    path = write("steps.yml", MANUAL_STEP % "")
    first = observe(path)
    first.at -= 30 * DAY
    store_all(store, warehouse(), first, observe(path))
    step = facts(store, "Forecast")
    due = datetime.fromtimestamp(first.at, UTC) + timedelta(days=7)
    assert (step.type, step.description["properties"]) == (
        "manual",
        {"reason": "No pipeline yet", "review_by": str(due.date())},
    )
    assert reached("orders.total") == {"daily.revenue", "Forecast", "s3://plans/q1.csv"}


@pytest.mark.parametrize("given", ["reviewed: 2030-01-01", "reviewBy: 2030-01-08"])
def test_a_review_moves_the_date(store, declare, given):
    declare(MANUAL_STEP % f", {given}")
    assert facts(store, "Forecast").description["properties"]["review_by"] == "2030-01-08"


def test_teams_annotations_and_terms_are_read_back(store, declare):
    declare("""
        teams:
          - {name: finance, members: [ann@example.com, {github: "@bo", user: bo}], aliases: fin}
        annotations:
          - {match: [marts.*, raw.orders], owner: finance, expected_columns: [id]}
          - {match: daily, column: email, declassifies: pii, reason: Hashed}
        glossary:
          - {name: Revenue, definition: Net of refunds, columns: "*.revenue"}
    """)
    found = ask(store, declared)
    assert found.teams == [
        Team("finance", [Person("ann@example.com"), Person(None, "bo", "bo")], aliases=["fin"])
    ]
    assert found.annotations == [
        *(
            Annotation(name, owners=["finance"], expected_columns={"id": None})
            for name in ("marts.*", "raw.orders")
        ),
        Annotation("daily", "email", declassifies=["pii"], reason="Hashed"),
    ]
    assert found.glossary == [Term("Revenue", "Net of refunds", ["*.revenue"])]


def test_a_file_sent_over_http_links_on_the_server(store, declare, monkeypatch):
    store_all(store, warehouse())
    with served(store) as url:
        monkeypatch.setenv("LINEAL_URL", url)
        monkeypatch.setenv("LINEAL_TOKEN", new_token(store, "ingest"))
        assert "Stored" in declare(
            "asset: {type: api, name: A, fields: [{name: x, depends_on: daily.revenue}]}"
        )
    assert "daily.revenue -> A.x" in flows(store)


def test_a_source_comes_in_through_its_loader(store, reached):
    def loaded_by(hour, loader):
        observation = warehouse(hour)
        observation.datasets[0].description = Description(properties={"loader": loader})
        return observation

    store_all(store, loaded_by(1, "Fivetran"))
    assert reached("daily.revenue", "--up") == {"orders.total", "Fivetran"}
    assert (facts(store, "Fivetran").type, facts(store, "orders").gap) == ("loader", None)
    store_all(store, loaded_by(2, "airflow"))
    assert reached("daily.revenue", "--up") == {"orders.total"}
