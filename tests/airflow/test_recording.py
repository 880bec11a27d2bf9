"""The limits of what one task may report, and how its statements are put together."""

from airflow_plugin.capture import recording as limits
from airflow_plugin.capture.recording import Recording
from airflow_plugin.capture.sessions import Session
from airflow_plugin.capture.statements import scripts
from lineal.model.identity import dataset_from_uri

SESSION = Session(None, "duckdb:///data/shop.duckdb", "shop", ["main"])


def recorded(*batches):
    recording = Recording()
    for batch in batches:
        for sql in batch:
            recording.add_sql(SESSION, sql, 1, batch)
    return recording


def texts(recording):
    return [statement.sql for statement in scripts(recording.executions)]


def test_a_loop_over_values_hides_no_later_statement():
    loop = ([f"insert into log values ({number}, 'it''s {number}')"] for number in range(5000))
    recording = recorded(*loop, ["insert into totals select * from log"])
    assert len(recording.executions) == limits.EXACT_STATEMENTS + 2
    assert sum(each.rows for each in recording.executions[:-1]) == 5000
    assert (recording.executions[-1].sql, recording.gap) == ("insert into totals select * from log", None)


def test_a_loop_over_files_keeps_each_file():
    recording = recorded(*([f"insert into raw from read_csv('/in/{number}.csv')"] for number in range(300)))
    assert len(recording.executions) == 300


def test_past_the_limits_there_is_a_gap():
    tables = recorded(*([f"truncate t{number}"] for number in range(limits.MAX_STATEMENTS + 1)))
    assert (len(tables.executions), "statements" in tables.gap) == (limits.MAX_STATEMENTS, True)
    huge = recorded(["x" * (limits.MAX_SQL_CHARACTERS + 1)], ["select 1"])
    assert (texts(huge), "characters" in huge.gap) == (["select 1"], True)
    files = Recording()
    for number in range(limits.MAX_PATHS + 1):
        files.add_dataset(dataset_from_uri(f"s3://lake/{number}"), is_written=True)
    assert (len(files.outputs), "files" in files.gap) == (limits.MAX_PATHS, True)


def test_each_connection_keeps_its_own_temporary_table():
    batches = [["create temp table t as from a -- note", f"insert into {name} from t;"] for name in "bc"]
    assert texts(recorded(*batches, ["select 1"])) == [
        "create temp table t as from a -- note\n;\ninsert into b from t",
        "create temp table t as from a -- note\n;\ninsert into c from t",
        "select 1",
    ]


def test_a_swap_over_several_connections_is_one_script():
    steps = ["create table t_new as from a", "drop table t", "alter table t_new rename to t"]
    assert texts(recorded(*([step] for step in steps))) == ["\n;\n".join(steps)]
