"""What the on-run-end line captures from real dbt."""

import pytest

from lineal.model.observation import DatasetRef, TaskTry
from tests.dbt.shop_project import SECRETS, read


@pytest.fixture(params=["duck", "pg"])
def story(request):
    return request.getfixturevalue(request.param)


def names(refs):
    return [ref.parts[-1] for ref in refs]


def test_a_build_is_captured_without_a_word(story):
    assert (story.first.status, story.first.lineal_lines) == (0, [])
    seen = story.first.seen
    scope = seen.observation.scope
    assert (scope.name, scope.family, scope.target) == ("shop", "shop", "prod")
    assert scope.members == sorted(job.key for job in seen.observation.jobs)
    assert {name for name, state in seen.states().items() if state != "success"} == {
        "dbt shop",
        "revenue_is_small",
    }
    assert seen.statement("revenue").target.instance == story.instance


def test_jobs_come_after_what_they_read(story):
    order = list(story.first.seen.jobs)
    assert order.index("stg_orders") < order.index("revenue") < order.index("weekly_sales")
    assert order.index("countries") < order.index("customers.v2")


def test_real_columns_and_row_counts(story):
    seen = story.first.seen
    assert seen.columns("orders") == ["id", "customer_id", "cents", "status", "placed_at"]
    assert seen.columns("order_history")[3:] == [
        "dbt_scd_id",
        "dbt_updated_at",
        "dbt_valid_from",
        "dbt_valid_to",
    ]
    rows = {name: seen.datasets[name].rows_written for name in ("revenue", "countries", "stg_orders")}
    assert rows == {"revenue": 2, "countries": 2, "stg_orders": None}
    assert seen.datasets["revenue"].run == seen.jobs["revenue"].run.key
    assert seen.datasets["orders"].run == seen.jobs["dbt shop"].run.key


def test_an_ephemeral_model_is_looked_through(story):
    seen = story.first.seen
    assert "paid_orders" not in {*seen.jobs, *seen.datasets}
    assert names(seen.statement("revenue").inputs) == ["stg_orders"]


def test_a_foreign_key_is_no_input(story):
    assert names(story.first.seen.statement("refunds").inputs) == ["stg_orders"]


def test_versions_and_the_pointer_to_the_latest(story):
    jobs = story.first.seen.jobs
    assert names(each.target for each in jobs["customers.v1"].lineage.statements) == ["customers_v1"]
    assert names(each.target for each in jobs["customers.v2"].lineage.statements) == [
        "customers_v2",
        "customers",
    ]


def test_both_forms_of_an_incremental_model_are_one_version(story):
    first, second = story.first.seen, story.second.seen
    forms = [
        (each.statement("order_log").variant, each.statement("order_log").target_mode)
        for each in (first, second)
    ]
    assert forms == [("full", "create"), ("incremental", "insert_by_name")]
    assert first.jobs["order_log"].code.digest == second.jobs["order_log"].code.digest


def test_a_microbatch_model_has_the_sql_of_a_batch(story):
    statement = story.first.seen.statement("order_batches")
    assert "placed_at >= " in statement.sql
    assert statement.target_mode == "insert_by_name"


def test_tests_name_their_subjects(story):
    tests = {job.operator: job for job in story.first.seen.observation.jobs if job.kind == "test"}
    assert {
        kind: (job.subject.parts[-1], job.subject_column, job.run.failures) for kind, job in tests.items()
    } == {
        "unique": ("stg_orders", "order_id", 0),
        "relationships": ("orders", "customer_id", 0),
        "singular": ("revenue", None, 1),
        "unit": ("stg_orders", None, None),
    }
    assert tests["unique"].lineage.statements[0].target is None


def test_an_exposure_reads_its_models_and_metrics(story):
    seen = story.first.seen
    assert sorted(names(seen.jobs["weekly_sales"].lineage.inputs)) == ["revenue", "shop.metric:sales"]
    described = seen.datasets["Weekly sales"].description
    assert (described.type, described.owners) == ("dashboard", ["sales@example.com"])
    assert described.url == "https://bi.example.com/sales"


def test_descriptions(story):
    datasets = story.first.seen.datasets
    revenue, orders = datasets["revenue"].description, datasets["orders"].description
    assert (revenue.text, revenue.tags) == ("Paid orders by customer.", ["daily"])
    assert (revenue.owners, orders.owners) == (["finance@example.com"], ["platform@example.com"])
    assert [(note.name, note.description, note.tags) for note in revenue.columns] == [
        ("revenue", "In euros.", ["money"])
    ]
    assert (datasets["stg_orders"].description.type, orders.properties) == ("view", {"loader": "airflow"})


def test_no_environment_value_or_password_is_sent(story):
    for secret in (*SECRETS.values(), "pass-in-profile"):
        assert secret.encode() not in story.first.payloads[0]


def test_the_reader_gives_the_hooks_scope_runs_and_time(story):
    hooked, ingested = story.first.seen, read(story.first.target, story.instance)
    assert ingested.observation.scope.key == hooked.observation.scope.key
    assert ingested.observation.at == hooked.observation.at
    assert [(job.run and job.run.key, job.code) for job in ingested.observation.jobs] == [
        (job.run and job.run.key, job.code) for job in hooked.observation.jobs
    ]


def test_runs_carry_the_airflow_task_and_the_commit(duck):
    run = duck.first.seen.jobs["revenue"].run
    assert (run.task, run.commit) == (TaskTry("daily", "transform", "manual__1", 2, 3), duck.commit)
    assert duck.second.seen.jobs["revenue"].run.task is None


def test_seeds_and_python_models_say_why_they_have_no_columns(duck):
    jobs = duck.first.seen.jobs
    scores, countries = jobs["scores"].lineage, jobs["countries"].lineage
    assert (scores.reason, names(scores.inputs), names(scores.outputs)) == (
        "Python model",
        ["revenue"],
        ["scores"],
    )
    assert (countries.reason, countries.evidence) == ("seed", "complete")


def test_duckdb_files(duck):
    seen, folder = duck.first.seen, duck.shop.dir.resolve()
    assert DatasetRef("file", (f"{folder}/rates.csv",)) in seen.statement("rates").inputs
    assert f"'{folder}/rates.csv'" in seen.statement("rates").sql
    assert seen.statement("rates").working_dir == str(folder)
    assert seen.jobs["revenue_export"].lineage.statements[1].target.parts == (f"{folder}/revenue.parquet",)
    assert seen.columns("history") == ["year"]


def test_postgres_keeps_the_holes_of_dropped_columns(pg):
    reports = pg.first.seen.observation.datasets
    [customers] = [report for report in reports if report.ref.parts == (pg.database, "raw", "customers")]
    assert [(column.name, column.ordinal) for column in customers.columns][-2:] == [
        ("country_code", 3),
        ("email", 5),
    ]
    assert pg.first.seen.columns("order_count") == ["orders"]


def test_a_partial_run_claims_nothing_of_other_models(pg):
    seen = pg.second.seen
    assert seen.states() == {"dbt shop": "success", "order_log": "success"}
    assert seen.observation.scope == pg.first.seen.observation.scope
    revenue = seen.jobs["revenue"]
    assert (revenue.lineage.evidence, revenue.lineage.reason, revenue.code) == (
        "intended",
        "not compiled",
        None,
    )
    assert {name for name, report in seen.datasets.items() if report.columns} == {"order_log", "stg_orders"}


def test_freshness(duck):
    seen = duck.freshness.seen
    assert seen.states() == {"dbt shop": "warning", "app.orders": "warning"}
    assert seen.jobs["app.orders"].subject == seen.datasets["orders"].ref
    assert seen.datasets["orders"].loaded_at == 1704240000


def test_a_command_that_builds_nothing_sends_nothing(duck):
    assert (duck.docs.status, duck.docs.payloads, duck.docs.lineal_lines) == (0, [], [])


def test_rendered_values_and_commands_change_no_digest(duck):
    def digests(seen):
        return {
            name: job.code.digest for name, job in seen.jobs.items() if job.code and job.kind != "freshness"
        }

    assert "'open'" in duck.second.seen.statement("revenue").sql
    assert digests(duck.first.seen) == digests(duck.second.seen) == digests(read(duck.docs.target))


@pytest.mark.parametrize(("job", "changed"), [("stg_orders", True), ("revenue", True), ("scores", False)])
def test_an_edit_of_a_nested_macro_or_an_ephemeral_model_is_a_new_version(duck, job, changed):
    before, after = duck.second.seen.jobs[job].code, duck.broken.seen.jobs[job].code
    assert before.text == after.text
    assert (before.digest != after.digest) == changed


def test_a_failed_model_and_what_it_blocks(duck):
    seen = duck.broken.seen
    failed, skipped = seen.jobs["revenue"], seen.jobs["revenue_export"]
    assert (duck.broken.status, seen.states()["dbt shop"]) == (1, "failed")
    assert (failed.run.state, failed.run.error, failed.lineage.evidence) == (
        "failed",
        "Runtime Error",
        "intended",
    )
    assert (skipped.run.state, skipped.run.executed, skipped.lineage.evidence) == (
        "skipped",
        False,
        "intended",
    )
    assert b"Binder" not in duck.broken.payloads[0]


def test_retry_is_captured_once_with_its_failed_test(duck):
    seen = duck.retried.seen
    assert "stg_orders" not in seen.states()
    assert seen.columns("revenue") == ["customer_id", "revenue"]
    test = seen.jobs["revenue_is_small"]
    assert (test.run.state, test.run.failures, test.lineage.evidence) == ("failed", 1, "complete")
