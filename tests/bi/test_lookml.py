"""`lineal ingest lookml`"""

import shutil
from pathlib import Path

import pytest

from lineal.errors import InputError
from tests.bi.graph import stored_bytes

ORDERS, CUSTOMERS = "shop.marts.orders.", "shop.marts.customers."


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(Path(__file__).parent / "looker", tmp_path / "looker")


@pytest.fixture
def ingested(graph, warehouse, project):
    graph.run("ingest", "lookml", project)
    return graph


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_views_are_extended_refined_and_traced_to_known_tables(ingested):
    assert ingested.fields("bi.view:orders") == {
        "id": {ORDERS + "id"},
        "count": "indirect",
        "customer_id": {ORDERS + "customer_id"},
        "amount": {ORDERS + "cents"},
        "status": {ORDERS + "status"},
        "items": {ORDERS + "items"},
        "is_home": {CUSTOMERS + "country"},
        "placed_date": {ORDERS + "placed_at"},
        "placed_month": {ORDERS + "placed_at"},
        "days_waiting": {ORDERS + "placed_at"},
        "paid": {ORDERS + "cents"},
    }
    assert ingested.sources("view:orders.paid", "indirect") == {ORDERS + "status"}
    assert ingested.fields("bi.view:order_items") == {"sku": {ORDERS + "items"}}
    assert "bi.view:keyed" not in ingested.datasets()


def test_every_branch_of_liquid_counts(ingested):
    fields = ingested.fields("bi.view:customers")
    assert fields["place"] == {CUSTOMERS + "country", CUSTOMERS + "region"}
    assert fields["contact"] == {CUSTOMERS + "email", CUSTOMERS + "country"}


def test_derived_tables_are_resolved_with_the_stores_schemas(ingested):
    assert ingested.fields("bi.sql:spend") == {"email": {CUSTOMERS + "email"}, "spent": {ORDERS + "cents"}}
    assert "bi.view:big_spend.email" in ingested.reached("customers.email")
    assert "bi.view:by_country.doubled" in ingested.reached("orders.cents")


def test_an_explore_has_its_joins_keys_and_filter(ingested):
    fields = ingested.fields("bi.explore:sales")
    assert [name for name in fields if name.startswith("buyers.")] == ["buyers.country"]
    assert ingested.sources("explore:sales.orders.paid", "indirect") == {"bi.view:orders.status"}
    assert ingested.sources("explore:sales.buyers.country", "indirect") == {
        "bi.view:orders.status",
        "bi.view:orders.customer_id",
        "bi.view:customers.id",
    }


def test_a_column_reaches_the_tiles_fields_that_show_it(ingested):
    assert {name for name in ingested.reached("orders.cents") if "dashboard" in name} == {
        "bi.dashboard:Sales.By country: orders.paid",
        "bi.dashboard:Sales.By country: share",
    }
    indirect = ingested.sources("dashboard:Sales.By country: share", "indirect")
    assert indirect == {"bi.explore:sales.orders.placed_month"}


def test_no_literal_is_stored(ingested, home):
    assert b"In euros." in stored_bytes(home)
    assert b"literal-in" not in stored_bytes(home)


def test_what_cannot_be_evaluated_is_a_gap(graph, warehouse, project):
    (project / "views" / "odd.view.lkml").write_text("""
        view: odd {
          sql_table_name: marts.orders ;;
          dimension: chosen { sql: ${TABLE}.{{ _user_attributes['column'] }} ;; }
          dimension: loop { sql: ${loop} ;; }
          dimension: dangling { sql: ${gone} ;; }
          dimension: status {}
        }
        view: tenant { sql_table_name: {{ _user_attributes['schema'] }}.orders ;; dimension: id {} }
    """)
    graph.run("ingest", "lookml", project)
    assert graph.fields("bi.view:odd") == {
        "chosen": "its template cannot be evaluated",
        "loop": "odd.loop refers to itself",
        "dangling": "the view odd has no field gone",
        "status": {ORDERS + "status"},
    }
    assert "template" in graph.fields("bi.view:tenant")["id"]
    assert "bi.view:odd" in graph.reached("orders.placed_at")


def test_ingesting_again_retires_what_was_removed(ingested, project):
    (project / "views" / "derived.view.lkml").unlink()
    edit(project / "layer.lkml", "cents", "id")
    ingested.run("ingest", "lookml", project)
    assert not [name for name in ingested.datasets() if "spend" in name]
    assert ingested.reached("orders.cents") == {ORDERS + "cents"}


def test_a_byte_order_mark_and_crlf_change_nothing(ingested, project):
    before = ingested.datasets()
    for path in project.rglob("*.*"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    ingested.run("ingest", "lookml", project)
    assert ingested.datasets() == before


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("views/z.view.lkml", "view: z { dimension: a { sql: 1 } }", "`;;`"),
        ("views/z.view.lkml", "view: z {\n ] }", "line 2"),
        ("views/z.view.lkml", "view: z {" * 5000, "nests too deeply"),
        ("dashboards/z.dashboard.lookml", "- title: [", "not valid YAML"),
        ("dashboards/z.dashboard.lookml", "[" * 200 + "]" * 200, "deeper than 100"),
        ("dashboards/z.dashboard.lookml", "- {dashboard: z, elements: [text]}", "wrong form"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_and_retires_nothing(ingested, project, name, text, cause):
    before = ingested.datasets()
    (project / "layer.lkml").unlink()
    (project / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        ingested.run("ingest", "lookml", project)
    assert ingested.datasets() == before


def test_of_two_servers_one_must_be_named(graph, warehouse, project):
    warehouse("postgres://replica:5432")
    with pytest.raises(InputError, match=r"'warehouse'.*--instance.*replica"):
        graph.run("ingest", "lookml", project)
    with pytest.raises(InputError, match="'typo', which is not in use"):
        graph.run(
            "ingest", "lookml", project, "--instance", "postgres://db", "--instance", "typo=postgres://db"
        )
    graph.run("ingest", "lookml", project, "--instance", "warehouse=postgresql://me:secret@replica")
    assert "bi.view:orders.amount" in graph.reached(f"postgres://replica:5432/{ORDERS}cents")
    assert len(graph.reached(f"postgres://db:5432/{ORDERS}cents")) == 1


def test_snowflakes_names_fold_to_upper_case(graph, project):
    graph.run("ingest", "lookml", project, "--instance", "snowflake://org-account/shop")
    assert graph.fields("bi.view:orders")["amount"] == {"SHOP.MARTS.ORDERS.CENTS"}
    assert "bi.view:by_country.doubled" in graph.reached("orders.cents")
    assert graph.datasets()["bi.sql:big_spend"]["inputs"] == ["bi.sql:spend"]


def test_models_that_define_a_view_differently_each_keep_theirs(graph, warehouse, project):
    (project / "plain.model.lkml").write_text('connection: "warehouse" include: "/**/*.view.lkml"')
    graph.run("ingest", "lookml", project)
    assert graph.fields("bi.view:plain:orders")["amount"] == {ORDERS + "replaced"}
    assert graph.fields("bi.view:sales:orders")["amount"] == {ORDERS + "cents"}
    assert "bi.view:customers" in graph.datasets()


def test_a_schema_that_arrives_later_settles_a_derived_table(graph, project, request):
    graph.run("ingest", "lookml", project, "--instance", "postgres://db/shop")
    assert "bi.view:big_spend.email" not in graph.reached("customers.email")
    request.getfixturevalue("warehouse")
    assert "bi.view:big_spend.email" in graph.reached("customers.email")
