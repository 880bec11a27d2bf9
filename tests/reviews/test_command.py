"""`lineal gate` on scanned states, as a CI job and the owners use it."""

import json
import re
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from lineal.cli.main import build_app
from lineal.emit import encode
from lineal.errors import ForbiddenError, InputError, StoreError
from tests.reviews.conftest import User
from tests.support.api import new_token, served
from tests.support.observations import WAREHOUSE, store_all, task_run

CHANGE = ("--change", "acme/shop#12")
WORKFLOW = Path(__file__).parents[2] / "docs" / "examples" / "lineage-gate.yml"


def lineal(*arguments, status=0):
    done = CliRunner().invoke(build_app(), [*map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.stdout


@pytest.fixture
def state(store, tmp_path):
    """Gives the scanned state in which `sales` has this select list. Production has the plain one."""
    for name, owner, column in (("books.margin", "finance", "total"), ("ads.reach", "growth", "channel")):
        run = task_run(name, 4, f"create table {name.partition('.')[2]} as select {column} from sales")
        run.jobs[0].owners = [owner]
        store_all(store, run)
    folder = tmp_path / "sql"
    folder.mkdir()

    def scanned(columns, *, deploy=False):
        (folder / "sales.sql").write_text(f"create table sales as select {columns} from raw")
        output = tmp_path / f"{columns.encode().hex()}.jsonl"
        lineal("scan", folder, "--instance", f"{WAREHOUSE}/shop", *(() if deploy else ("--output", output)))
        return output

    scanned("total, channel", deploy=True)
    return scanned


def test_the_gate_fails_naming_who_is_missing_and_then_passes(store, state, monkeypatch, tmp_path):
    base, head = state("total, channel"), state("total * 2 as total, upper(channel) as channel")
    edited_again = state("total*2 AS total, lower(channel) as channel")
    with served(store, lambda: User("fin")) as url:
        monkeypatch.setenv("LINEAL_URL", url)
        monkeypatch.setenv("LINEAL_TOKEN", token := new_token(store, "ci"))
        told = lineal(
            "gate", base, head, *CHANGE, "--commit", "a" * 40, "--report", tmp_path / "r.md", status=1
        )
        assert "Missing: finance (@fin-hub, fin2)\n    for books.margin, shop.public.margin" in told
        assert "waits for finance, growth" in (tmp_path / "r.md").read_text()
        with pytest.raises(StoreError, match="needs an Airflow user"):
            lineal("acknowledge", CHANGE[1], "--revision", 1)

        monkeypatch.setenv("LINEAL_TOKEN", "a-login-of-airflow")
        assert CHANGE[1] in lineal("changes", "--mine")
        assert "waits for growth" in lineal("acknowledge", CHANGE[1], "--revision", 1)

        monkeypatch.setenv("LINEAL_TOKEN", token)
        approval = "--approved-by", f"gro-hub@{'a' * 40}\n"
        assert "passes" in lineal("gate", base, head, *CHANGE, "--commit", "a" * 40, *approval)
        assert json.loads(lineal("gate", *CHANGE, "--json"))["passed"]
        told = lineal("gate", base, edited_again, *CHANGE, "--commit", "b" * 40, *approval, status=1)
        assert "waits for growth." in told
        assert "Not counted: @gro-hub approved revision 1" in told
        lineal("gate", *CHANGE, "--close")
        assert lineal("changes") == "No change requests.\n"


def test_a_cosmetic_edit_needs_nobody(state):
    assert "passes" in lineal("gate", state("total, channel"), state("TOTAL,  channel"), *CHANGE)


def test_the_store_itself_is_no_user(state):
    lineal("gate", "store", state("channel"), *CHANGE, status=1)
    with pytest.raises(ForbiddenError, match="Only a logged-in Airflow user"):
        lineal("acknowledge", CHANGE[1], "--revision", 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--commit", "main"), "--commit cannot be 'main'. Give a commit's hash."),
        (("--approved-by", "fin-hub@abcdef1"), "Give it with --commit."),
        (("--commit", "abcdef1", "--approved-by", "fin@example.com"), "--approved-by cannot be"),
        (("--url", "ftp://git.example"), "Give an http or https address."),
    ],
)
def test_a_bad_option_is_explained(home, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        lineal("gate", "base", "head", *CHANGE, *options)


def test_the_example_workflow_uses_options_that_exist():
    jobs = yaml.safe_load(WORKFLOW.read_text())["jobs"]
    scripts = "\n".join(step.get("run", "") for job in jobs.values() for step in job["steps"])
    calls = re.findall(r"lineal (scan|gate) (.*)", scripts.replace("\\\n", ""))
    assert len(calls) == 3
    for name, arguments in calls:
        assert set(re.findall(r"--[a-z-]+", arguments)) <= set(lineal(name, "--help").split())


def test_a_change_cannot_name_its_own_reviewer(state, tmp_path):
    sides = {"base": (state("total, channel"), "finance"), "head": (state("0 as total, channel"), "platform")}
    for name, (scanned, owner) in sides.items():
        margin = task_run(
            "books.margin", 5, f"create table margin as select total from sales -- {name}", version=name
        )
        margin.jobs[0].owners, margin.jobs[0].run = [owner], None
        (tmp_path / name).write_bytes(scanned.read_bytes() + encode(margin))
    assert "Missing: finance" in lineal("gate", tmp_path / "base", tmp_path / "head", *CHANGE, status=1)
