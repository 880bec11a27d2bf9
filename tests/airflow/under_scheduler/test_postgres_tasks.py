import json

import pytest

PUBLIC = "listener_shop.public"


@pytest.fixture
def lineage(shop, ran):
    return ran("on_postgres")


def test_operator_gives_columns_types_and_rows(lineage, postgres):
    assert lineage.sources(f"{PUBLIC}.totals") == {
        "day": [],
        "customer": [f"{PUBLIC}.orders.customer"],
        "total": [f"{PUBLIC}.orders.amount"],
    }
    assert lineage.types(f"{PUBLIC}.orders") == {
        "id": "integer",
        "customer": "character varying(20)",
        "amount": "numeric(8,2)",
    }
    assert lineage.datasets()[f"{PUBLIC}.orders"].instance == f"postgres://localhost:{postgres.port}"
    # The INSERT's count, and not that of the DELETE before it.
    assert lineage.rows_written(f"{PUBLIC}.totals")[0] == 2


def test_try_is_described(lineage):
    job, first = lineage.job("on_postgres.totals"), lineage.tries("on_postgres.totals")[0]
    assert (job.operator, json.loads(job.owners)) == ("SQLExecuteQueryOperator", ["ana", "ben"])
    assert job.schedule == "manual"
    assert (first.state, first.name, first.try_number, first.map_index) == ("success", "first", 1, None)
    assert first.dag_version == "1"
    assert first.started_at < first.ended_at
    assert "sum(amount) from orders" in lineage.code("on_postgres.totals").text


def test_temporary_table_is_seen_through(lineage):
    assert lineage.sources(f"{PUBLIC}.big_orders")["amount"] == [f"{PUBLIC}.orders.amount"]
    assert f"{PUBLIC}.big" not in lineage.datasets()


def test_bare_names_follow_the_search_path(lineage):
    assert lineage.sources("listener_shop.archive.Old Orders") == {"Id": [f"{PUBLIC}.orders.id"]}


def test_paged_transfer_between_databases_has_column_lineage(lineage):
    assert lineage.sources("main.doubled") == {
        "order_id": [f"{PUBLIC}.orders.id"],
        "twice": [f"{PUBLIC}.orders.amount"],
    }
    assert lineage.types("main.doubled") == {"order_id": "INTEGER", "twice": "REAL"}
    assert lineage.rows_written("main.doubled")[0] == 3


def test_hooks_in_python_are_seen_past_airflows_cap(lineage, data):
    datasets = lineage.datasets()
    assert lineage.rows_written(f"{PUBLIC}.audit")[0] == 250
    assert f"{PUBLIC}.admin_users" in datasets[f"{PUBLIC}.copied"].inputs
    assert f"{PUBLIC}.orders" in datasets[f"{data}/orders.tsv"].inputs
    assert lineage.tries("on_postgres.with_hooks")[0].gap is None


def test_password_within_a_table_name_keeps_the_lineage(lineage):
    assert lineage.sources(f"{PUBLIC}.secretive") == {"id": [f"{PUBLIC}.admin_users.id"]}


def test_bind_values_are_not_kept(lineage):
    assert lineage.reports("on_postgres.with_hooks")
    kept = [path.read_bytes() for path in lineage.settings.home.glob("lineal.db*")]
    assert kept and not any(b"bound-value" in content for content in kept)


def test_python_code_is_a_place_in_the_bundle(lineage, data):
    code = lineage.code("on_postgres.with_hooks")
    lines = (data / "dags" / code.path).read_text().splitlines()[code.first_line - 1 : code.last_line]
    assert code.text is None
    assert lines[1].strip() == "def with_hooks():"
    assert "copy_expert" in lines[-1]


def test_drift_is_pinned_on_the_run_and_rendered_values_are_no_new_code(lineage, airflow, shop):
    shop.execute("alter table big_orders add column note text; drop table secretive")
    airflow.run("on_postgres", "second")
    drift = airflow.lineal("drift", "--dag", "on_postgres", "--json")
    assert [
        (each["dataset"], each["column"], each["change"], each["job"], each["run"]) for each in drift
    ] == [(f"{PUBLIC}.big_orders", "note", "added", "on_postgres.through_temporary", "second")]
    first, second = lineage.tries("on_postgres.totals")
    assert first.code_id == second.code_id
