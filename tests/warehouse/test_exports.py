import csv
import json
from datetime import UTC, datetime
from urllib.request import Request, urlopen

import pytest

from lineal.errors import InputError
from lineal.sources.query_log import shapes
from lineal.sources.query_log.times import seconds_of
from tests.support.api import new_token, served

SNOWFLAKE = ("--instance", "snowflake://acme")
COPY = (
    "insert into marts.sums (total) select sum(cents) from orders where note = 'secret-note' and id = 987654"
)


def snowflake(sql, user="ANA", status="SUCCESS", minute=0):
    return {
        "QUERY_TEXT": sql,
        "DATABASE_NAME": "SHOP",
        "SCHEMA_NAME": "PUBLIC",
        "USER_NAME": user,
        "EXECUTION_STATUS": status,
        "START_TIME": f"2026-01-31 01:{minute:02}:00.000 -0800",
    }


@pytest.fixture
def export(tmp_path):
    def write(rows, name="history.csv", **options):
        path = tmp_path / name
        with path.open("w", newline="") as file:
            if name.endswith(".jsonl"):
                file.writelines(json.dumps(row) + "\n" for row in rows)
            else:
                writer = csv.DictWriter(file, list(rows[0]), **options)
                writer.writeheader()
                writer.writerows(rows)
        return path

    return write


def steps(run):
    return sorted((step["dataset"], step["user"], step["inputs"]) for step in run("untracked", "--json"))


@pytest.mark.parametrize("name", ["history.csv", "history.jsonl"])
def test_snowflake(run, export, graph, stored_bytes, name):
    rows = [
        snowflake(COPY + " -- secret-comment"),
        snowflake(COPY.replace("987654", "5"), minute=30),
        snowflake("select o.id,\n  o.cents from orders o order by 2", "LOOKER"),
        snowflake("insert into failed select id from orders", status="FAIL"),
        snowflake('create table m as select id from orders /* {"app": "dbt"} */'),
        snowflake("merge into m using m__dbt_tmp s on m.id = s.id when matched then delete"),
        snowflake("select * from information_schema.tables"),
        snowflake("select * from snowflake.account_usage.query_history"),
        snowflake("alter session set timezone = 'UTC'"),
    ]
    printed = run("ingest", "queries", export(rows, name), *SNOWFLAKE)
    assert "1 row: failed" in printed
    assert "2 rows: run by dbt" in printed
    assert set(graph()) == {"ORDERS", "SUMS"}
    assert graph()["SUMS"] == {"TOTAL": ["ORDERS.CENTS"]}
    assert steps(run) == [("SHOP.MARTS.SUMS", "ANA", ["SHOP.PUBLIC.ORDERS"])]
    [step] = run("untracked", "--json")
    assert datetime.fromisoformat(step["last_seen"]) == datetime(2026, 1, 31, 9, 30, tzinfo=UTC)
    assert run("untracked", "--since", "2026-02-01", "--json") == []
    assert "insert SHOP.MARTS.SUMS by ANA" in run("untracked")
    affected = run("impact", "orders.cents", "--change", "drop", "--json")["affected"]
    assert ("queries by LOOKER", "breaks") in [(each["name"], each["effect"]) for each in affected]
    assert not [word for word in (b"secret-", b"987654") if word in stored_bytes()]


def test_bigquery(run, export, graph):
    def job(sql, kind="SELECT", dataset="_abc", **more):
        destination = {"project_id": "my-shop-123", "dataset_id": dataset, "table_id": "kept"}
        shared = {"project_id": "my-shop-123", "user_email": "ana@example.com", "state": "DONE"}
        times = {"creation_time": "2026-01-31 09:30:00.123000 UTC"}
        return (
            {"query": sql, "statement_type": kind, "destination_table": destination} | shared | times | more
        )

    rows = [
        {"job_type": "LOAD", "state": "DONE"},
        job("select id from my-shop-123.raw.orders # it's fine", dataset="marts"),
        job('select cents from `raw.orders` where note = "x"'),
        job("insert raw.failed (id) select id from raw.orders", "INSERT", error_result={"reason": "stopped"}),
        job("begin insert raw.twice (id) select id from raw.orders; end", "SCRIPT"),
    ]
    run("ingest", "queries", export(rows, "jobs.jsonl"))
    assert steps(run) == [("my-shop-123.marts.kept", "ana@example.com", ["my-shop-123.raw.orders"])]
    assert graph() == {"kept": {"id": ["orders.id"]}, "orders": {"cents": [], "id": [], "note": []}}


def test_databricks_names_need_their_catalog(run, export):
    row = {"statement_text": "create table marts.ids as select id from raw.orders", "executed_by": "ana"}
    rows = [row | {"execution_status": "FINISHED", "start_time": "2026-01-31T09:30:00.000+00:00"}]
    path = export([*rows, rows[0] | {"execution_status": "CANCELED", "executed_by": "bo"}])
    assert "without its database" in run("ingest", "queries", path, "--instance", "databricks://acme")
    run("ingest", "queries", path, "--instance", "databricks://acme", "--database", "Shop")
    assert steps(run) == [("shop.marts.ids", "ana", ["shop.raw.orders"])]


def test_lineage_passes_through_temporary_and_renamed_tables(run, export, graph):
    script = [
        "create temporary table picked as select id from orders",
        "create table ids_new as select id from picked",
        "alter table ids rename to ids_old",
        "alter table ids_new rename to ids",
        "drop table ids_old",
    ]
    run("ingest", "queries", export([snowflake(sql, minute=n) for n, sql in enumerate(script)]), *SNOWFLAKE)
    assert graph() == {"IDS": {"ID": ["ORDERS.ID"]}, "ORDERS": {"ID": []}}
    assert steps(run) == [("SHOP.PUBLIC.IDS", "ANA", ["SHOP.PUBLIC.ORDERS"])]


def test_each_shape_is_resolved_once_but_names_in_literals_are_kept_apart(run, export, mocker):
    resolve = mocker.spy(shapes, "resolve_script")
    lists = [", ".join(f"{n}{each}" for each in range(n % 7 + 1)) for n in range(100, 150)]
    rows = [snowflake(f"delete from t1 where id in ({ids}) and a = 'x{ids}' /* {ids} */") for ids in lists]
    rows += [
        snowflake(f"insert into t2 (a, b) values {', '.join([f'({n}, null)'] * n)}") for n in range(2, 9)
    ]
    rows += [snowflake(f"copy into t3 from 's3://lake/{name}.csv'") for name in "abab"]
    run("ingest", "queries", export(rows), *SNOWFLAKE)
    assert resolve.call_count == 4
    assert [inputs for _, _, inputs in steps(run)] == [[], [], ["s3://lake/a.csv"], ["s3://lake/b.csv"]]


@pytest.mark.parametrize(("quote", "inner"), [("'", "''"), ("$$", "'")])
def test_sql_inside_a_string_is_told_apart_and_masked(run, export, stored_bytes, quote, inner):
    body = f"select id from orders where id = 987654 and note = {inner}secret-note{inner}"
    rows = [snowflake(f"execute immediate {quote}insert into {name} (id) {body}{quote}") for name in "ab"]
    run("ingest", "queries", export(rows), *SNOWFLAKE)
    assert [dataset for dataset, _, _ in steps(run)] == ["SHOP.PUBLIC.A", "SHOP.PUBLIC.B"]
    assert not [word for word in (b"secret-", b"987654") if word in stored_bytes()]


def test_a_file_from_a_spreadsheet_and_a_repeated_one_change_nothing(run, export):
    path = export([snowflake(COPY)], delimiter=";")
    lines = path.read_text().replace("QUERY_TEXT", "Query Text").replace("2026-01-31", "2026/01/31")
    path.write_text(f"Query history\n\n{lines};;;;;\n\n", encoding="utf-8-sig", newline="\r\n")
    run("ingest", "queries", path, *SNOWFLAKE)
    first = run("untracked", "--json")
    run("ingest", "queries", export([snowflake(COPY)]))
    assert len(first) == 1
    assert run("untracked", "--json") == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("query_text,execution_status\n", "no rows"),
        ("query_text,user_name\nselect 1,ana\n", "no column execution_status"),
        ("query,state\nselect 1,DONE\n", "no column error_result"),
        ("query_text,execution_status\nselect a, b from t,SUCCESS\n", "line 2: the row has 3 fields"),
        ('query_text,execution_status\nselect 1,SUCCESS\n"select', "line 3: unexpected end"),
        ("query_text,execution_status,start_time\nselect 1,SUCCESS,01/02/2026\n", "line 2: the time"),
        ('{"query_text": "select 1", "execution_status": "SUCCESS"}\n{"query_te', "line 2: not a JSON"),
    ],
)
def test_bad_files_are_explained_and_store_nothing(run, graph, tmp_path, content, message):
    (tmp_path / "bad.csv").write_text(content)
    with pytest.raises(InputError, match=f"bad.csv.*{message}"):
        run("ingest", "queries", tmp_path / "bad.csv", *SNOWFLAKE)
    assert graph() == {}


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-31 01:30:00 -0800",
        "31/01/2026 9:30",
        "31 Jan 2026 09:30:00 UTC",
        "1769851800000",
        "1.7698518E9",
    ],
)
def test_spellings_of_a_time(text):
    assert seconds_of(text) == datetime(2026, 1, 31, 9, 30, tzinfo=UTC).timestamp()


def test_the_instance_must_be_known_and_of_the_platform(run, export):
    path = export([snowflake(COPY)])
    for options in ((), ("--instance", "postgres://db")):
        with pytest.raises(InputError, match=r"--instance .*snowflake://org-account"):
            run("ingest", "queries", path, *options)


def test_the_api_lists_the_same_steps(run, export, store):
    run("ingest", "queries", export([snowflake(COPY)]), *SNOWFLAKE)
    headers = {"Authorization": f"Bearer {new_token(store, 'ci')}"}
    listed = run("untracked", "--json")
    with served(store) as url, urlopen(Request(f"{url}/lineal/api/v1/untracked", headers=headers)) as answer:
        assert json.load(answer) == listed
