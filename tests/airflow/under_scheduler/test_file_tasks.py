"""DuckDB, SQLite, object storage, assets and OpenLineage facets."""

import pytest


@pytest.fixture
def lineage(ran):
    return ran("on_files")


def test_transfer_from_sqlite_to_duckdb_goes_by_position(lineage, data):
    assert lineage.sources("store.main.raw_notes") == {
        "note_id": ["main.notes.id"],
        "text": ["main.notes.body"],
    }
    assert lineage.datasets()["store.main.raw_notes"].instance == f"duckdb://{data}/store.duckdb"
    assert lineage.datasets()["main.notes"].instance == f"sqlite://{data}/notes.db"
    assert lineage.rows_written("store.main.raw_notes") == [2]


def test_duckdb_operator(lineage):
    assert lineage.sources("store.main.note_sizes")["size"] == ["store.main.raw_notes.text"]
    assert lineage.types("store.main.note_sizes") == {
        "note_id": "INTEGER",
        "text": "VARCHAR",
        "size": "BIGINT",
    }
    assert lineage.rows_written("store.main.note_sizes") == [2]


def test_duckdb_is_read_before_the_next_writer_may_start(lineage):
    (build,) = lineage.tries("on_files.build")
    read_at = lineage.query("select at from measurements where run_id = :id and schema_id <> 0", id=build.id)
    assert read_at and all(at <= build.ended_at for (at,) in read_at)


def test_relative_path_that_the_task_still_has_open(lineage, data):
    assert lineage.datasets()["store.main.long_notes"].instance == f"duckdb://{data}/store.duckdb"
    assert lineage.types("store.main.long_notes")["size"] == "BIGINT"


def test_raw_connection_is_a_gap(lineage):
    assert "raw connection" in lineage.tries("on_files.from_another_folder")[0].gap


def test_sqlite_operator(lineage):
    assert lineage.sources("main.shouted") == {"id": ["main.notes.id"], "loud": ["main.notes.body"]}
    assert lineage.rows_written("main.shouted") == [2]


def test_object_storage_paths(lineage, data):
    datasets = lineage.datasets()
    assert datasets[f"{data}/données.txt"].inputs == ["main.notes"]
    assert datasets[f"{data}/public.txt"].inputs == [f"{data}/données.txt"]
    assert [name for name in datasets if name.endswith("public.txt")] == [f"{data}/public.txt"]


def test_xcoms_in_object_storage_are_no_datasets(lineage, data):
    assert list((data / "xcoms").iterdir())
    assert [name for name in lineage.datasets() if "xcoms" in name] == []


def test_inlets_outlets_and_aliases(lineage):
    datasets = lineage.datasets()
    assert datasets["churn_model"].inputs == datasets["s3://lake/report.pdf"].inputs == ["s3://lake/events"]
    assert "reports" not in datasets


def test_operator_that_describes_itself(lineage):
    assert lineage.sources("acme.web.pages") == {"page": ["acme.raw.clicks.url"]}
    assert lineage.types("acme.web.pages") == {"page": "STRING"}


def test_schedule(lineage):
    assert lineage.job("on_files.build").schedule == "0 0 1 1 *"


def test_tasks_log_nothing_of_lineal(lineage, airflow):
    log = airflow.task_log("on_files", "first")
    assert "Running statement" in log
    assert "Lineal " not in log
