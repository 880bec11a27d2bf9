import pytest

from lineal.analysis.export import export
from lineal.analysis.lens import Lens
from lineal.analysis.rights import Rights
from lineal.cli.diffing import compute_diff
from lineal.emit import encode
from lineal.errors import ForbiddenError, InputError
from lineal.model import identity
from lineal.model.diff import Proposal
from lineal.questions.diff import post_diff
from lineal.settings import Settings
from lineal.store.database import Store
from tests.diff.states import dag, diff, edits, effects, project
from tests.support.api import new_token, served
from tests.support.observations import ask, store_all, task_run

BASE = {
    "stg": "select id, cents, status from @orders",
    "star": "select * from @stg",
    "total": "select sum(cents) as total from @star",
    "ids": "select id from @stg",
}
RENAMED = BASE | {"stg": "select id, cents as price, status from @orders"}
BEYOND = {
    "star": "schema",
    "total": "breaks",
    "report": "blocked",
    "export.copy": "blocked",
    "Board": "blocked",
}


def fill(store, models=BASE):
    """Production, where a task copies a model's table for a dashboard."""
    board = task_run(
        "bi.board", 2, inputs=[identity.table("postgres://warehouse:5432", "shop", "public", "report")]
    )
    board.jobs[0].kind, board.jobs[0].lineage.outputs = "asset", [identity.asset("Board")]
    copy = task_run("export.copy", 1, "create table report as select total from total")
    store_all(store, *([project(models)] if models else []), copy, board)


def test_two_sides_alone_give_the_whole_impact(store):
    result = diff(store, BASE, RENAMED)
    assert edits(result) == {("stg.price", "renamed")}
    assert effects(result) == {"star": "schema", "total": "breaks"}
    assert result.owners == ["star@example.com", "total@example.com"]


def test_a_mended_reader_does_not_break_and_is_no_edit(store):
    fill(store)
    result = diff(store, BASE, RENAMED | {"total": "select sum(price) as total from @star"})
    assert edits(result) == {("stg.price", "renamed")}
    assert (effects(result), result.unknown) == ({"star": "schema"}, [])


def test_an_edited_reader_that_still_names_the_column_breaks(store):
    result = diff(store, BASE, RENAMED | {"total": "select sum(cents) as total from @star where id > 0"})
    assert edits(result) == {("stg.price", "renamed"), ("total", "rows")}
    assert effects(result)["total"] == "breaks"


def test_a_new_reader_of_a_dropped_column_breaks(store):
    assert effects(diff(store, BASE, RENAMED | {"new": "select cents from @stg"}))["new"] == "breaks"


def test_an_inherited_column_is_no_edit(store):
    head = BASE | {"stg": "select id, cents, status, day from @orders", "star": "select * from @stg as s"}
    result = diff(store, BASE, head)
    assert (edits(result), effects(result)) == ({("stg.day", "added")}, {"star": "schema"})


def test_values_follow_columns_and_rows_follow_tables(store):
    doubled = BASE | {"stg": "select id, cents * 2 as cents, status from @orders"}
    assert effects(diff(store, BASE, doubled)) == {"star": "values", "total": "values"}
    filtered = BASE | {"stg": BASE["stg"] + " where id > 1"}
    assert effects(diff(store, BASE, filtered)) == dict.fromkeys(("star", "total", "ids"), "rows")


def test_a_table_named_without_a_ref_is_followed(store):
    loose = {"loose": "select cents from public.stg"}
    assert effects(diff(store, BASE | loose, RENAMED | loose))["loose"] == "breaks"


@pytest.mark.parametrize("base", [BASE, None, project(BASE, schema="main_branch")])
def test_the_store_adds_what_lies_beyond_and_stays_as_it_is(store, base):
    fill(store)
    before = ask(store, export)
    assert effects(diff(store, base, project(RENAMED, schema="pr_7"))) == BEYOND
    assert ask(store, export) == before


def test_a_project_of_an_unnamed_server_joins_the_only_one_known(store):
    fill(store, None)
    sides = (project(models, instance="postgres://?") for models in (BASE, RENAMED))
    assert effects(diff(store, *sides)) == BEYOND


def test_a_postgres_store_gives_the_same(postgres, home):
    with Store(Settings(home=home, db=postgres.url(postgres.create_database()))) as store:
        fill(store)
        assert effects(diff(store, None, RENAMED)) == BEYOND


def test_masked_literals_in_the_store_are_no_change(store):
    def side(source, key):
        return project({"m": source}, compiled={"m": f"{source} where status in ('open', '{key}')"})

    store_all(store, side("select id from @orders", "hunter2"))
    assert edits(diff(store, None, side("SELECT id FROM @orders", "hunter2"))) == set()
    assert edits(diff(store, None, side("SELECT id FROM @orders", "hunter3"))) == {("m", "rows")}


def test_the_store_as_base_needs_the_project_and_the_right_to_its_code(store):
    with pytest.raises(InputError, match="knows nothing of etl"):
        diff(store, None, dag(a="select 1"))
    store_all(store, dag(a="create table a as select 1 as x"))
    with store.read() as connection, pytest.raises(ForbiddenError):
        lens = Lens(connection, rights=Rights(may_read_code=lambda _: False))
        post_diff(lens, Proposal(head=[dag(a="create table a as select 2 as x")]))


def test_scanned_states_are_compared_over_http(store, tmp_path, monkeypatch):
    fill(store)
    for name, column in (("base", "total"), ("head", "sum")):
        state = dag(make=f"create table total as select sum(cents) as {column} from orders")
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + encode(state) + b"\r\n\r\n")
    sides = str(tmp_path / "base"), str(tmp_path / "head")
    local = compute_diff(*sides)
    with served(store) as url:
        monkeypatch.setenv("LINEAL_URL", url)
        monkeypatch.setenv("LINEAL_TOKEN", new_token(store, "ci"))
        assert compute_diff(*sides) == local
    assert effects(local) == {"report": "breaks", "export.copy": "breaks", "Board": "blocked"}


def test_a_long_chain_without_catalogs_is_followed(store):
    chain = {f"m{n}": f"select * from @m{n - 1}" for n in range(1, 150)}
    base, head = ({"m0": f"select id, {value} as x from @orders"} | chain for value in (1, 2))
    head["m149"] += " limit 1"
    result = diff(store, base, head)
    assert (edits(result), len(result.affected)) == ({("m0.x", "logic"), ("m149", "rows")}, 149)


def test_a_scanned_relative_path_is_the_file_that_the_runs_wrote(store):
    def side(value, working_dir):
        state = dag(out=f"copy (select {value} as cents from orders) to 'out.csv'")
        state.jobs[0].lineage.statements[0].working_dir = working_dir
        return state

    store_all(store, side("cents", "/job"))
    assert edits(diff(store, None, side("cents * 2", None))) == {("/job/out.csv", "logic")}
