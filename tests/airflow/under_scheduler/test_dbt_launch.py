"""A dbt run is tied to the task that launched it."""

import time

import pytest

from lineal.analysis.lens import Lens
from lineal.analysis.tasks import current_tasks, task_gaps


@pytest.fixture
def lineage(ran):
    # In turn, since all three write one DuckDB file.
    ran("on_files")
    ran("launching")
    return ran("with_cosmos")


def launcher(lineage, model):
    (run,) = lineage.query(
        "select runs.* from runs join jobs on jobs.id = job_id where key = :key", key=f"model.project.{model}"
    )
    return run.dag_id, run.task_id, run.dag_run_id, run.try_number, run.map_index


def test_under_a_mapped_bash_operator_with_its_own_environment(lineage):
    assert launcher(lineage, "by_bash") == ("launching", "bash", "first", 1, 0)


def test_its_inlets_and_outlets_add_no_edge_beside_dbts(lineage):
    assert lineage.datasets()["store.main.by_bash"].inputs == ["store.main.raw_notes"]


def test_subprocess_gets_our_variables_and_the_users_policy(lineage, airflow, data):
    variables = dict(line.split("=", 1) for line in (data / "bash.env").read_text().splitlines())
    assert variables["AIRFLOW_CTX_CLUSTER"] == "blue"
    assert {name: value for name, value in variables.items() if "LINEAL" in name} == {
        "AIRFLOW_CTX_LINEAL_HOME": str(airflow.lineal_home),
        "AIRFLOW_CTX_LINEAL_ENV": "staging",
    }


def test_under_cosmos_the_models_are_dbts_and_not_the_tasks(lineage):
    assert launcher(lineage, "by_cosmos") == ("with_cosmos", "cosmos", "first", 1, None)
    ((evidence, report),) = lineage.reports("with_cosmos.cosmos")
    assert evidence == "complete"
    assert not any(report.get(part) for part in ("statements", "inputs", "outputs"))


def test_dbt_that_cannot_deliver_is_a_gap_of_its_task(lineage, ran, data):
    def gaps(connection):
        lens = Lens(connection, "staging", as_of=time.time() + 60)
        tasks = {
            task.id: task.name for task in current_tasks(lens, ["launching", "with_cosmos", "in_a_container"])
        }
        return {tasks[key]: gap for key, gap in task_gaps(lens, tasks).items()}

    found = ran("in_a_container").read(gaps)
    assert len(list((data / "container" / "inbox").iterdir())) == 1
    assert found.keys() == {"in_a_container.dbt"}
    assert "lineal workers setup" in found["in_a_container.dbt"]


def test_table_that_a_task_loads_and_dbt_reads_is_one_node(lineage, airflow):
    trace = airflow.lineal("trace", "by_cosmos.text", "--up", "--json")
    assert {node["name"]: node["hops"] for node in trace["nodes"]} == {
        "store.main.by_cosmos.text": 0,
        "store.main.raw_notes.text": 1,
        "main.notes.body": 2,
    }
