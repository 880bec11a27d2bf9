import pytest

from lineal import emit
from lineal.settings import Settings
from tests.support.observations import project, task_run


@pytest.fixture
def waiting(home):
    """Observations in the inbox, as a machine with only dbt and no server has them."""
    for observation in (
        task_run("load.orders", 1, "select 1 from orders", schemas={"orders": "id int, cents int"}),
        project(2, {"sales": 'select cents / 100 as "[red]\x1b[2Jtotal" from orders'}),
        task_run("load.orders", 3, "select 1 from orders", schemas={"orders": "id int, cents bigint"}),
    ):
        emit.deliver(observation, Settings(home=home))


def test_trace_prints_a_tree_in_which_names_stay_text(lineal, waiting):
    printed = lineal("trace", "orders.cents", "--down").stdout
    assert "└─ shop.public.sales.[red]\N{REPLACEMENT CHARACTER}[2Jtotal  via shop.sales" in printed
    assert "Comes from" not in printed


def test_trace_json_has_the_promised_keys(lineal, waiting):
    result = lineal("trace", "orders", "--json")
    assert [(node["name"], node["type"], node["hops"]) for node in result["nodes"]] == [
        ("shop.public.orders", "table", 0),
        ("shop.public.sales", "table", 1),
    ]
    assert [(edge["from"], edge["to"], edge["kind"]) for edge in result["edges"]] == [
        ("shop.public.orders", "shop.public.sales", "table")
    ]


def test_drift_names_the_run_and_what_lies_downstream(lineal, waiting):
    printed = lineal("drift", "--dag", "load").stdout
    assert "retyped  cents  int → bigint" in printed
    assert "job load.orders, run run-3, commit c3" in printed
    assert "downstream: shop.public.sales" in printed
    assert lineal("drift", "--dataset", "sales", "--json") == []


def test_a_mistyped_name_gets_a_suggestion(lineal, waiting):
    assert "shop.public.orders" in lineal("trace", "ordres", status=2).stderr
    assert "Did you mean: load?" in lineal("drift", "--dag", "lod", status=2).stderr


def test_doctor_passes_a_sound_set_up(lineal, waiting):
    findings = {finding["subject"]: finding["level"] for finding in lineal("doctor", "--json")}
    assert findings.items() >= {"Home": "ok", "Store": "ok", "Lineage": "ok", "Airflow": "ok"}.items()


def test_doctor_says_how_to_mend_a_home_that_cannot_be_written(lineal, home):
    home.write_text("in the way")
    assert "Set LINEAL_HOME to a folder" in lineal("doctor", status=1).stdout


def test_the_home_is_found_in_airflows_configuration(lineal, tmp_path, monkeypatch):
    monkeypatch.delenv("LINEAL_HOME")
    (tmp_path / "airflow-home").mkdir()
    (tmp_path / "airflow-home/airflow.cfg").write_text(f"[lineal]\nhome = {tmp_path}/elsewhere\n")
    assert lineal("doctor", "--json")[0]["detail"] == f"{tmp_path}/elsewhere"
