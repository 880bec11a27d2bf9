import subprocess
import sys

import pandas
import pytest
from sqlalchemy import create_engine

import lineal
from lineal.analysis.export import export
from lineal.ingest.inbox import drain
from lineal.model import identity
from lineal.model.reasons import NOT_MAPPED
from lineal.sources.openlineage_datasets import dataset_ref
from lineal.sources.python_values import columns_of, dataset_named
from lineal.sources.warehouse.database import database_named
from tests.openlineage.events import everything_in, runs
from tests.support.observations import WAREHOUSE, ask, flows, inputs, store_all, task_run
from tests.support.postgres import free_port

SHOP = "postgresql+psycopg://me:hunter2@warehouse/shop"


def test_a_pandas_step_joins_the_warehouses_graph(store, caplog):
    store_all(store, task_run("shop.load", 1, "create table orders as select cents from raw"))
    frame = pandas.DataFrame({"total": [1.5], "rate": [2], "kind": ["hunter2"], "schema": [0], "typo": [0]})
    with lineal.job("score", owners=["ml"]) as job:
        job.read("orders", database=SHOP)
        job.read("s3://lake/rates.csv")
        sources = {
            "total": ["orders.cents", "rates.csv.rate"],
            "rate": "rates.rate",
            "kind": [],
            "typo": "order.id",
        }
        job.write("public.scores", database=SHOP, schema=frame, columns=sources, rows=1)
    drain(store)
    assert flows(store) == {
        "raw.cents -> orders.cents",
        "orders.cents -> scores.total",
        "s3://lake/rates.csv.rate -> scores.total",
        "s3://lake/rates.csv.rate -> scores.rate",
    }
    scores = ask(store, export).datasets[-1]
    reasons = {"kind": "constant", "rate": None, "schema": NOT_MAPPED, "total": None, "typo": NOT_MAPPED}
    assert {column.name: column.reason for column in scores.columns} == reasons
    assert (scores.owners, scores.columns[3].type) == (["ml"], "float64")
    assert "'order.id'" in caplog.text
    assert "hunter2" not in everything_in(store)


def test_the_callers_error_passes_through_and_closes_nothing(store):
    with lineal.job("copy") as job:
        job.read("crm.people")
        job.write("warehouse.people")
    with pytest.raises(KeyError), lineal.job("copy"):
        raise KeyError("hunter2")
    drain(store)
    assert runs(store) == [("copy", "failed"), ("copy", "success")]
    assert inputs(store)["warehouse.people"] == ["crm.people"]
    assert "hunter2" not in everything_in(store)


@pytest.mark.parametrize("setting", ["LINEAL_HOME", "LINEAL_URL", "LINEAL_DEADLINE"])
def test_a_delivery_fault_is_one_log_line(home, tmp_path, monkeypatch, caplog, setting):
    (tmp_path / "file").touch()
    broken = f"http://127.0.0.1:{free_port()}" if setting == "LINEAL_URL" else str(tmp_path / "file")
    monkeypatch.setenv(setting, broken)
    with lineal.job("copy") as job:
        job.write("warehouse.people")
    assert len(caplog.records) == 1
    assert "did not record this run of copy" in caplog.text


def test_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = identity.dataset_from_uri(str(tmp_path / "a.csv"))
    assert dataset_named("a.csv", None) == dataset_named(tmp_path / "a.csv", None) == file
    assert dataset_named("postgres://warehouse/shop/raw/t", None) == identity.table(
        WAREHOUSE, "shop", "raw", "t"
    )
    assert dataset_named("raw.t", SHOP) == identity.table(WAREHOUSE, "shop", "raw", "t")
    assert dataset_named("t", create_engine("sqlite:///a.db")) == identity.table(
        f"sqlite://{tmp_path}/a.db", "main", "t"
    )
    assert dataset_named("t", "duckdb:///data/shop.duckdb").parts == ("shop", "main", "t")
    assert dataset_named("t", "mysql://host/shop").parts == ("shop", "t")


def test_schemas_without_a_frame():
    assert [(each.name, each.type) for each in columns_of({"a": int, "b": "text"})] == [
        ("a", "int"),
        ("b", "text"),
    ]
    for schema in (["a", "b"], pandas.DataFrame({"a": [], "b": []}).dtypes):
        assert [each.name for each in columns_of(schema)] == ["a", "b"]


def test_it_needs_only_the_standard_library_and_importing_is_free(home):
    script = """
import sys
before = set(sys.modules)
import lineal
assert set(sys.modules) - before == {"lineal"}
with lineal.job("copy") as job:
    job.write("a.b")
assert {name.partition(".")[0] for name in set(sys.modules) - before} <= {"lineal", *sys.stdlib_module_names}
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(list((home / "inbox").iterdir())) == 1


@pytest.mark.parametrize(
    ("platform", "name", "parts"),
    [
        ("duckdb", "raw.t", ("shop", "raw", "t")),
        ("duckdb", "t", ("shop", "main", "t")),
        ("duckdb", "other.raw.t", ("other", "raw", "t")),
        ("sqlite", "t", ("main", "t")),
    ],
)
def test_a_table_in_a_file_is_the_one_that_a_scan_finds(tmp_path, monkeypatch, platform, name, parts):
    monkeypatch.chdir(tmp_path)
    url = f"{platform}:///shop.db"
    before_it_exists = dataset_named(name, url)
    (tmp_path / "shop.db").touch()
    scanned = identity.table(database_named(url).instance, *parts)
    assert before_it_exists == dataset_named(name, url) == scanned
    assert dataset_ref({"namespace": scanned.instance, "name": name}) == scanned
