import sqlite3
from contextlib import closing

import duckdb
import pytest
from psycopg.rows import dict_row

from lineal.sources.catalog import names_in, read_catalog


def tables(catalog):
    return {
        ref.parts: [tuple(vars(each).values()) for each in columns] for ref, columns in catalog.tables.items()
    }


@pytest.fixture
def connection(postgres):
    with postgres.connect(postgres.create_database()) as opened:
        opened.execute("""
            create table orders (id int, gone int, tags text[]);
            alter table orders drop column gone;
            create materialized view "It's ""100%"" odd" as select id from orders;
            create schema tenant;
            create table tenant.orders (id bigint)""")
        yield opened


def test_names_leave_out_literals_and_comments():
    sql = """select 'it''s no' from a."B ""c\"\"", `d-e`, [f g] -- nor\n /* this */ where x[1] = 2"""
    assert names_in(sql) == ["select", "from", "a", 'B "c"', "d-e", "f g", "where", "x"]


def test_postgres_keeps_holes_and_full_types(connection):
    connection.row_factory = dict_row
    catalog = read_catalog(connection.cursor(), "postgres://db:5432", names_in("SELECT * FROM ORDERS"))
    database = connection.info.dbname
    assert (catalog.database, catalog.search_path) == (database, ["public"])
    assert tables(catalog) == {(database, "public", "orders"): [("id", "integer", 1), ("tags", "text[]", 3)]}


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["tenant", "orders"], ["public.orders", "tenant.orders"]),
        (['It\'s "100%" odd', "back\\slash"], ['public.It\'s "100%" odd']),
        ([], []),
        (None, ['public.It\'s "100%" odd', "public.orders", "tenant.orders"]),
    ],
)
def test_postgres_finds_what_is_named(connection, names, found):
    catalog = read_catalog(connection.cursor(), "postgres://db:5432", names)
    assert sorted(".".join(parts[1:]) for parts in tables(catalog)) == found
    assert catalog.search_path == ["public"]


def test_information_schema_query(connection):
    """Redshift's dialect is near enough to PostgreSQL's to run the query that several platforms share."""
    catalog = read_catalog(connection.cursor(), "redshift://dw:5439", ["ORDERS"])
    assert [(parts[1:], columns[0]) for parts, columns in tables(catalog).items()] == [
        (("public", "orders"), ("id", "integer", 1))
    ]


def test_duckdb_ignores_letter_case():
    with duckdb.connect() as connection:
        connection.execute(
            "create schema raw; create table raw.Orders (Id decimal(8, 2)); create table b (x int)"
        )
        catalog = read_catalog(connection.cursor(), "duckdb://memory", ["RAW", "orders"])
    assert tables(catalog) == {("memory", "raw", "Orders"): [("Id", "DECIMAL(8,2)", 1)]}


def test_sqlite_has_generated_and_untyped_columns_and_survives_another_broken_view():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("""
            create table gone (x); create view broken as select * from gone; drop table gone;
            create table Étés (a, b int as (a + 1))""")
        catalog = read_catalog(connection.cursor(), "sqlite://memory", ["Étés"])
    assert tables(catalog) == {("main", "Étés"): [("a", None, 1), ("b", "INT", 2)]}
