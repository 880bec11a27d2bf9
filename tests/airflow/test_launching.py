from types import SimpleNamespace

import pytest

from airflow_plugin.capture.launching import launches_dbt


@pytest.mark.parametrize(
    "fields",
    [
        {"bash_command": "cd shop && /venv/bin/dbt --no-use-colors --log-format json \\\n build -s a"},
        {"bash_command": "echo start; docker run --rm shop:1 bash -c 'dbt seed'"},
        {"image": "registry.example/dbt-postgres:1.9", "command": "run --target prod"},
        {"image": "shop", "cmds": ["dbt"], "arguments": ["snapshot"]},
        {"overrides": {"containerOverrides": [{"name": "shop", "command": ["dbt", "run"]}]}},
    ],
)
def test_commands_that_build(fields):
    assert launches_dbt(SimpleNamespace(**fields))


@pytest.mark.parametrize(
    "command",
    [
        "dbt deps",
        "dbt run-operation grant",
        "echo dbt run is over",
        "true # dbt build",
        "cp dbt run.json",
        None,
    ],
)
def test_commands_that_do_not(command):
    assert not launches_dbt(SimpleNamespace(bash_command=command))
