"""dbt ends as it would without Lineal, whatever goes wrong."""

import pytest

from tests.dbt.shop_project import Shop

FAULTS = """
    RUN = ["run", "--select", "days"]
    with patch.dict(os.environ, LINEAL_HOME=os.path.abspath("dbt_project.yml")):
        dbt("unwritable", "--warn-error-options", "{include: [Note]}", *RUN)
    with patch("lineal.emit.os.fsync", side_effect=OSError(28, "No space left on device")):
        dbt("full", *RUN)
    with patch.dict(os.environ, LINEAL_DEADLINE="soon"):
        dbt("settings", *RUN)
    with patch("dbt_hooks.hook.capture.observe", side_effect=ZeroDivisionError("password")):
        dbt("bug", *RUN)
    dbt("no json", "--no-write-json", *RUN)
    dbt("nothing selected", "run", "--select", "tag:none")
"""
PROCESSES = """
    import sys
    RUN = ["run", "--select", "stg_orders"]
    manifest = dbt("parse", "parse")
    dbt("reused manifest", *RUN, manifest=manifest)
    with patch.dict("dbt_hooks.hook.columns._QUERIES", clear=True):
        dbt("any adapter", *RUN)
    with patch.dict("dbt_hooks.hook.columns._QUERIES", postgres="select %s, %s from missing"):
        dbt("catalog fails", *RUN)
    with patch.dict("dbt_hooks.hook.columns._QUERIES", postgres="select %s, %s, pg_sleep(600)"):
        with patch.dict(os.environ, LINEAL_DEADLINE="1"):
            dbt("catalog hangs", *RUN)
    print("loaded:", sorted({"lineal.sql", "lineal.store", "lineal.model.results", "typer"} & {*sys.modules}))
"""
HOOK_LINES = """
    from pathlib import Path
    project = Path("dbt_project.yml")
    text, line = project.read_text(), "{{ log('dbt_hooks.capture') }}"
    for label, hooks in {
        "absent": "select 1",
        "guarded": "{% if target.name == 'other' %}" + line + "{% endif %}",
        "after a failed hook": 'select no_such_column", "' + line,
        "cut short": '{{ exceptions.raise_compiler_error(1) if results }}", "' + line,
    }.items():
        project.write_text(text.replace(line, hooks))
        dbt(label, "run", "--select", "days")
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory, postgres):
    return Shop.on_postgres(tmp_path_factory.mktemp("faults"), postgres, postgres.create_database())


@pytest.fixture(scope="module")
def faults(shop):
    return shop.in_one_process(FAULTS)


@pytest.fixture(scope="module")
def processes(shop):
    return shop.in_one_process(PROCESSES)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("unwritable", "cannot write to"),
        ("full", "No space left on device"),
        ("settings", "LINEAL_DEADLINE"),
        ("bug", "ZeroDivisionError"),
        ("no json", "--no-write-json"),
    ],
)
def test_a_fault_costs_one_log_line(faults, fault, cause):
    succeeded, [line] = faults.part(fault)
    assert succeeded
    assert cause in line
    assert "password" not in line


def test_nothing_is_left_by_faults_or_an_empty_selection(faults, shop):
    assert faults.part("nothing selected") == (True, [])
    assert (faults.status, faults.payloads, list(shop.home.glob("inbox/*.partial"))) == (0, [], [])


def test_each_invocation_in_a_process_is_captured_once(processes):
    assert processes.part("parse") == processes.part("reused manifest") == (True, [])
    assert (
        len({seen.jobs["stg_orders"].run.key for seen in processes.all_seen}) == len(processes.payloads) == 4
    )
    assert len({seen.observation.scope.key for seen in processes.all_seen}) == 1
    assert len({seen.jobs["stg_orders"].code.digest for seen in processes.all_seen}) == 1
    assert "loaded: []" in processes.output


def test_dbts_own_catalog_gives_the_columns_of_the_direct_query(processes):
    direct, generic = processes.all_seen[:2]
    assert direct.columns("orders") == ["id", "customer_id", "cents", "status", "placed_at"]
    for name in ("orders", "stg_orders"):
        assert generic.datasets[name].columns == direct.datasets[name].columns


@pytest.mark.parametrize(("fault", "position"), [("catalog fails", 2), ("catalog hangs", 3)])
def test_a_run_is_recorded_without_its_columns(processes, fault, position):
    succeeded, [line] = processes.part(fault)
    seen = processes.all_seen[position]
    assert succeeded
    assert "without columns" in line
    assert (seen.states()["stg_orders"], seen.datasets["stg_orders"].columns) == ("success", None)


def test_only_a_line_that_applies_turns_capture_on(tmp_path):
    finished = Shop.on_duckdb(tmp_path).in_one_process(HOOK_LINES)
    assert finished.part("absent") == finished.part("guarded") == (True, [])
    assert finished.part("after a failed hook") == finished.part("cut short") == (False, [])
    assert [seen.states() for seen in finished.all_seen] == [{"dbt shop": "failed", "days": "success"}] * 2
