"""dbt takes seconds to start, so each database gets one history of commands that all tests share."""

import shutil
from types import SimpleNamespace

import duckdb
import pytest

from tests.dbt.shop_project import Shop

AIRFLOW_TASK = {
    "AIRFLOW_CTX_DAG_ID": "daily",
    "AIRFLOW_CTX_TASK_ID": "transform",
    "AIRFLOW_CTX_DAG_RUN_ID": "manual__1",
    "AIRFLOW_CTX_TRY_NUMBER": "2",
    "AIRFLOW_CTX_MAP_INDEX": "3",
}


@pytest.fixture(scope="session")
def duck(tmp_path_factory):
    shop = Shop.on_duckdb(tmp_path_factory.mktemp("duck"))
    story = SimpleNamespace(shop=shop, instance=f"duckdb://{shop.folder.resolve()}/warehouse.duckdb")
    shop.git("init")
    shop.git("add", ".")
    shop.git("commit", "-m", "First")
    story.commit = shop.git("rev-parse", "HEAD")
    story.first = shop.dbt("build", **AIRFLOW_TASK)
    story.freshness = shop.dbt("source", "freshness")

    with duckdb.connect(shop.folder / "warehouse.duckdb") as connection:
        connection.execute("alter table raw.orders add column coupon text")
    story.second = shop.dbt("build", "--quiet", "--vars", "{status: open}")
    story.docs = shop.dbt("docs", "generate")

    shop.edit("macros/money.sql", "100.0", "100.00")
    shop.edit("models/paid_orders.sql", "select *", "select secret_column")
    shop.edit("tests/revenue_is_small.sql", "> 10", "> 20")
    story.broken = shop.dbt("build", "--select", "stg_orders", "revenue+")
    shop.edit("models/paid_orders.sql", "select secret_column", "select customer_id, amount")
    shop.edit("tests/revenue_is_small.sql", "'warn'", "'error'")
    story.retried = shop.dbt("retry")
    return story


@pytest.fixture(scope="session")
def pg(tmp_path_factory, postgres):
    database = postgres.create_database()
    shop = Shop.on_postgres(tmp_path_factory.mktemp("pg"), postgres, database)
    story = SimpleNamespace(shop=shop, database=database, instance=f"postgres://localhost:{postgres.port}")
    with postgres.connect(database) as connection:
        connection.execute("alter table raw.customers add gone int, add email text")
        connection.execute("alter table raw.customers drop gone")
    story.first = shop.dbt("build")
    story.second = shop.dbt("run", "--select", "order_log", "--target-path", "elsewhere")
    return story


@pytest.fixture
def target(duck, tmp_path):
    """The artifacts of the first build, to spoil."""
    return shutil.copytree(duck.first.target, tmp_path / "target")
