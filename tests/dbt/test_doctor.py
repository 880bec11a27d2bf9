import venv

import pytest

from dbt_hooks import HOOK_LINE
from dbt_hooks.doctor import checks


def findings(folder, project=f'on-run-end: ["{HOOK_LINE}"]'):
    (folder / "dbt_project.yml").write_text(project)
    return {finding.subject: finding for finding in checks(folder)}


def test_a_sound_set_up(tmp_path):
    levels = {subject: finding.level for subject, finding in findings(tmp_path).items()}
    assert levels == {"dbt hook": "ok", "dbt version": "ok", "dbt's environment": "ok"}


@pytest.mark.parametrize(
    ("project", "level"),
    [
        ("on-run-end:\n  - select 1\n  - '{{log(\"dbt_hooks.capture\")}}'", "ok"),
        (f'on-run-end: "{{% if target.name == \\"prod\\" %}}{HOOK_LINE}{{% endif %}}"', "ok"),
        (f'name: shop\n# on-run-end: ["{HOOK_LINE}"]', "problem"),
        (f'on-run-start: ["{HOOK_LINE}"]', "problem"),
        ("on-run-end: [", "problem"),
        ("", "problem"),
    ],
)
def test_the_hook_line(tmp_path, monkeypatch, project, level):
    monkeypatch.setenv("PATH", str(tmp_path))
    found = findings(tmp_path, project)
    assert (found["dbt hook"].level, found["dbt version"].level) == (level, "warning")


@pytest.mark.parametrize(
    ("version", "subject", "remedy"),
    [
        ("1.9.0", "dbt's environment", "pip install --no-deps"),
        ("1.7.4", "dbt version", "lineal ingest dbt"),
        ("2.0.0a4", "dbt version", "lineal ingest dbt"),
    ],
)
def test_dbt_in_an_environment_of_its_own(tmp_path, monkeypatch, version, subject, remedy):
    environment = tmp_path / "dbt-env"
    venv.create(environment, symlinks=True)
    record = next(environment.glob("lib/*/site-packages")) / f"dbt_core-{version}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Name: dbt-core\nVersion: {version}\n")
    (environment / "bin" / "dbt").write_text(f"#!{environment}/bin/python\n")
    (environment / "bin" / "dbt").chmod(0o755)
    monkeypatch.setenv("PATH", str(environment / "bin"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    assert remedy in findings(tmp_path)[subject].remedy
