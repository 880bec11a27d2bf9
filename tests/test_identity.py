"""Every source's name for a dataset leads to one identity."""

import pytest
from sqlglot import Dialect, exp
from sqlglot.dialects import DIALECT_MODULE_NAMES

from lineal.model import identity
from lineal.model.observation import DatasetRef
from lineal.sql.names import normalise_column, normalise_table


@pytest.mark.parametrize(
    ("spelling", "instance"),
    [
        ("postgresql+psycopg://ana:secret@DB.example/shop?sslmode=require", "postgres://db.example:5432"),
        ("postgres://127.0.0.1:5433", "postgres://localhost:5433"),
        ("postgres://[::1]", "postgres://localhost:5432"),
        ("mariadb://db", "mysql://db:3306"),
        ("snowflake://Acme-Prod_1.snowflakecomputing.com", "snowflake://acme-prod-1"),
        ("postgres://dw.abc1.eu-west-1.redshift.amazonaws.com:5439", "redshift://dw.eu-west-1:5439"),
        ("unitycatalog://dbc.example:443", "databricks://dbc.example"),
        ("duckdb://md:shop?motherduck_token=secret", "duckdb://motherduck"),
        ("s3a://Lake", "s3://lake"),
        ("bigquery", "bigquery"),
    ],
)
def test_instance(spelling, instance):
    assert identity.instance_from_url(spelling) == instance


@pytest.mark.parametrize(
    ("uri", "instance", "parts"),
    [
        ("postgres://ana:secret@db/shop/sales/orders", "postgres://db:5432", ("shop", "sales", "orders")),
        ("postgres://db:5432/shop/sales/v1.2%20old", "postgres://db:5432", ("shop", "sales", "v1.2 old")),
        ("postgres://db/shop.sales.orders", "postgres://db:5432", ("shop", "sales", "orders")),
        ("mysql://db/shop/orders", "mysql://db:3306", ("shop", "orders")),
        ("bigquery://acme/raw/clicks", "bigquery", ("acme", "raw", "clicks")),
        ("duckdb:///data/shop.duckdb/orders", "duckdb:///data/shop.duckdb", ("shop", "main", "orders")),
        ("duckdb:///data/shop.duckdb/raw/orders", "duckdb:///data/shop.duckdb", ("shop", "raw", "orders")),
        (
            "duckdb:///data/shop.duckdb/shop.raw.orders",
            "duckdb:///data/shop.duckdb",
            ("shop", "raw", "orders"),
        ),
        ("sqlite:///data/app.db/orders", "sqlite:///data/app.db", ("main", "orders")),
        ("s3://aws_default@lake/day/events.csv?X-Amz-Signature=secret", "s3://lake", ("day/events.csv",)),
        ("file://local@/data//out.csv", "file", ("/data/out.csv",)),
        ("file://localhost/data/out.csv", "file", ("/data/out.csv",)),
        ("churn_model", "asset", ("churn_model",)),
        ("postgres://ana:secret@db", "asset", ("postgres://db",)),
        ("postgres://db:port/shop/sales/orders", "asset", ("postgres://db:port/shop/sales/orders",)),
    ],
)
def test_asset_uri(uri, instance, parts):
    assert identity.dataset_from_uri(uri) == DatasetRef(instance, parts)


@pytest.mark.parametrize(
    ("uri", "namespace", "name"),
    [
        ("postgres://db/shop/sales/orders", "postgres://db:5432", "shop.sales.orders"),
        ("snowflake://acme-prod/shop/sales/orders", "snowflake://acme-prod", "shop.sales.orders"),
        ("bigquery://acme/raw/Clicks", "bigquery", "acme.raw.Clicks"),
        ("gs://lake/day/", "gs://lake", "/day"),
        ("file:///data/out.csv", "file", "/data/out.csv"),
    ],
)
def test_asset_uri_and_openlineage_agree(uri, namespace, name):
    assert identity.dataset_from_uri(uri) == identity.dataset_from_openlineage(namespace, name)


def test_a_file_has_one_instance_by_any_path(tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(tmp_path)
    monkeypatch.chdir(tmp_path)
    spellings = ("shop.duckdb", "link/shop.duckdb", str(tmp_path / "shop.duckdb"))
    instances = {identity.embedded_instance("duckdb", path) for path in spellings}
    assert instances == {f"duckdb://{tmp_path.resolve()}/shop.duckdb"}


@pytest.mark.parametrize("name", sorted(DIALECT_MODULE_NAMES))
def test_letter_case_follows_the_parser(name):
    dialect = Dialect.get_or_raise(name)
    # MySQL ignores the case of columns everywhere, which sqlglot leaves out.
    if isinstance(dialect, Dialect["mysql"]):
        assert (normalise_column("Ab", name), normalise_table(["Ab"], [False], name)) == ("ab", ("Ab",))
        return
    for quoted in (False, True):
        column = dialect.normalize_identifier(exp.to_identifier("Ab", quoted=quoted))
        assert normalise_column("Ab", name, quoted) == column.name
