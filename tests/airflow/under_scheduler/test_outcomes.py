"""Each way in which a try can end."""

import pytest

from tests.support.airflow import run_path


@pytest.fixture
def lineage(ran):
    return ran("outcomes", state="failed")


def summary(tries):
    return [(each.try_number, each.state, bool(each.executed), bool(each.sent_lineage)) for each in tries]


def test_mapped(lineage):
    tries = lineage.tries("outcomes.mapped")
    assert sorted((each.map_index, each.state) for each in tries) == [(0, "success"), (1, "success")]
    assert lineage.sources("main.part_a") == lineage.sources("main.part_b") == {"id": ["main.notes.id"]}
    assert "part_b" in lineage.code("outcomes.mapped").text


def test_retried(lineage):
    tries = lineage.tries("outcomes.retried")
    assert summary(tries) == [(1, "failed", True, True), (2, "success", True, True)]
    assert [each.error for each in tries] == ["ValueError", None]
    assert lineage.evidence("outcomes.retried") == ["partial", "complete"]
    assert lineage.sources("main.try_1") == lineage.sources("main.try_2") == {"id": ["main.notes.id"]}


def test_deferred_is_one_try_with_the_sql_of_both_processes(lineage):
    assert summary(lineage.tries("outcomes.deferred")) == [(1, "success", True, True)]
    assert lineage.evidence("outcomes.deferred") == ["partial", "complete"]
    for table in ("main.before_deferral", "main.after_deferral"):
        assert lineage.sources(table) == {"id": ["main.notes.id"]}


def test_failed_operator_shows_what_it_intended(lineage):
    (only,) = lineage.tries("outcomes.broken")
    assert (only.state, only.error) == ("failed", "OperationalError")
    assert lineage.evidence("outcomes.broken") == ["intended"]
    assert lineage.datasets()["main.never_made"].inputs == ["main.notes"]


def test_template_that_does_not_render_is_not_taken_for_sql(lineage):
    assert [each.error for each in lineage.tries("outcomes.bad_template")] == ["UndefinedError"]
    assert not any(report.get("statements") for _, report in lineage.reports("outcomes.bad_template"))


def test_killed_tries_are_failures_that_owe_lineage(lineage):
    assert summary(lineage.tries("outcomes.killed")) == [
        (1, "failed", True, False),
        (2, "failed", True, False),
    ]


def test_skipped_task_updates_no_outlet(lineage):
    assert summary(lineage.tries("outcomes.skipped")) == [(1, "skipped", True, True)]
    assert "never_updated" not in lineage.datasets()


@pytest.mark.parametrize(("task", "state"), [("empty", "success"), ("after_broken", "upstream_failed")])
def test_task_without_a_process_owes_nothing(lineage, task, state):
    (only,) = lineage.tries(f"outcomes.{task}")
    assert (only.state, bool(only.executed)) == (state, False)


def test_marked_by_hand(airflow, recorded, data):
    run_id = airflow.trigger("marked")

    def mark(task, state):
        airflow.api("PATCH", f"{run_path('marked', run_id)}/taskInstances/{task}", new_state=state)

    def outcome(task):
        (only,) = recorded.tries(f"marked.{task}")
        return only.state, bool(only.manual), bool(only.executed)

    def runs(condition):
        return recorded.query(f"select id from runs where task_id = 'while_running' and {condition}")

    airflow.wait_until(
        lambda: "Output:" in airflow.task_log("marked", run_id, "while_running"), "the command"
    )
    assert runs("state = 'running'")
    mark("before_running", "success")
    assert outcome("before_running") == ("success", True, False)
    mark("while_running", "success")
    # Airflow stops the command, and the task's process then reports a failure.
    airflow.wait_until(lambda: runs("sent_lineage"), "the stopped task's own report")
    assert outcome("while_running") == ("success", True, True)
    (data / "release").touch()
    assert airflow.wait("marked", run_id) == "success"
    assert outcome("while_running") == ("success", True, True)
    assert recorded.tries("marked.while_running")[0].dag_version == "1"

    mark("holds_the_run_open", "failed")
    assert outcome("holds_the_run_open") == ("failed", True, True)


def test_dags_test_keeps_the_tasks_of_its_one_process_apart(airflow, recorded, data):
    output = airflow.cli("dags", "test", "tested_locally").stdout
    assert "Lineal " not in output
    scripts = [
        [each["sql"] for each in report["statements"]]
        for _, report in recorded.reports("tested_locally.make")
    ]
    assert sorted(scripts) == [
        [f"create table if not exists local_{name} as select id from notes"] for name in "ab"
    ]
    assert sorted(each.map_index for each in recorded.tries("tested_locally.make")) == [0, 1]
    assert summary(recorded.tries("tested_locally.deferred")) == [(1, "success", True, True)]
    assert [each.state for each in recorded.tries("tested_locally.empty")] == ["success"]
    assert "AIRFLOW_CTX_MAP_INDEX=-1\n" in (data / "local.env").read_text()
