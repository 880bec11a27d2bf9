import json
import os
import subprocess
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from lineal.cli.diffing import compute_diff
from lineal.cli.main import build_app
from lineal.errors import InputError
from lineal.questions.relationships import get_relationships
from tests.support.observations import WAREHOUSE, ask, changes, flows, inputs, short, store_all, task_run

SHOP = ("--instance", f"{WAREHOUSE}/shop")
SCRIPTS = {
    "a_report.sql": "create view report as select * from paid",
    "marts/Paid.SQL": "create table paid as select * from staged where status = 'paid'",
    "z_staged.sql": "create table staged as select id, status from orders",
}
FLOWS = {
    f"{source}.{column} -> {target}.{column}"
    for source, target in (("orders", "staged"), ("staged", "paid"), ("paid", "report"))
    for column in ("id", "status")
}


def scan(*arguments):
    done = CliRunner().invoke(build_app(), ["scan", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def folder_of(path, scripts=SCRIPTS, **saving):
    for name, sql in scripts.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(f"-- {name}\n{sql};\n", **saving)
    return path


def checkout(path, remote, scripts=SCRIPTS):
    folder_of(path / "sql", scripts)
    for command in (["init", "-q"], ["remote", "add", "origin", remote]):
        subprocess.run(["git", "-C", path, *command], check=True)
    return path / "sql"


def state(path, tmp_path):
    scan(path, *SHOP, "--output", tmp_path / "state.jsonl")
    return json.loads((tmp_path / "state.jsonl").read_text()) | {"at": 0}


@pytest.mark.parametrize("saving", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_stars_are_followed_from_file_to_file(store, tmp_path, saving):
    folder = folder_of(tmp_path / "sql", **saving)
    assert "3 scripts" in scan(folder, *SHOP)
    assert flows(store) == FLOWS
    assert [job["key"] for job in state(folder, tmp_path)["jobs"]] == [*SCRIPTS][::-1]


def test_files_that_read_each_other_are_all_stored(store, tmp_path):
    cycle = {f"{a}.sql": f"create table {a} as select id from {b}" for a, b in ("xy", "yx")}
    scan(folder_of(tmp_path / "sql", cycle), *SHOP)
    assert flows(store) == {"x.id -> y.id", "y.id -> x.id"}


def test_a_later_checkout_retires_a_removed_file_and_another_repository_does_not(store, tmp_path):
    scan(checkout(tmp_path / "1", "https://deploy:secret@git.example/acme/shop.git"), *SHOP)
    scan(checkout(tmp_path / "2", "https://git.example/acme/blog", {"x.sql": "select id from posts"}), *SHOP)
    assert flows(store) == FLOWS
    fewer = {name: sql for name, sql in SCRIPTS.items() if name != "a_report.sql"}
    scan(checkout(tmp_path / "3", "git@git.example:acme/shop.git", fewer), *SHOP)
    assert sorted(inputs(store)) == ["orders", "paid", "posts", "staged"]


def test_naming_the_server_later_moves_the_lineage(store, tmp_path):
    folder = folder_of(tmp_path / "sql")
    assert "postgres://?" in scan(folder, "--dialect", "PostgreSQL")
    scan(folder, *SHOP)
    assert flows(store) == FLOWS


def test_a_state_stores_nothing_and_is_the_same_from_any_checkout(home, tmp_path):
    first, second = (state(checkout(tmp_path / name, "https://git.example/a/b"), tmp_path) for name in "ab")
    assert first == second
    assert not home.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Give --instance"),
        (("--dialect", "klingon"), "Give --instance"),
        (("--dialect", "mysql", *SHOP), "does not fit"),
        (("--instance", "postgres://me:secret@db:port"), "cannot be read"),
        (("nowhere", *SHOP), "nowhere does not exist"),
    ],
)
def test_a_bad_option_is_explained_and_nothing_is_stored(store, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message) as refusal:
        scan(folder_of(tmp_path / "sql"), *arguments)
    assert "secret" not in str(refusal.value)
    assert not inputs(store)


def test_a_file_that_cannot_be_read_retires_nothing(store, tmp_path):
    folder = folder_of(tmp_path / "sql")
    scan(folder, *SHOP)
    (folder / "a_report.sql").write_text("select 1", encoding="utf-16")
    with pytest.raises(InputError, match=r"a_report\.sql is not UTF-8"):
        scan(folder, *SHOP)
    assert flows(store) == FLOWS


def test_a_compiled_dbt_project_is_read_as_code_and_its_removed_models_retire(store, tmp_path):
    files = {
        "dbt_project.yml": "{name: shop, profile: shop}",
        "profiles.yml": "shop: {target: prod, outputs: {prod: {type: duckdb, path: shop.duckdb}}}",
        "models/staged.sql": "select id from raw.orders",
        "models/report.sql": "select * from {{ ref('staged') }}",
    }
    project = tmp_path / "project"
    (project / "models").mkdir(parents=True)
    for name, text in files.items():
        (project / name).write_text(text)
    with pytest.raises(InputError, match="Run `dbt compile`"):
        scan(project)
    subprocess.run(["dbt", "compile"], cwd=project, check=True, capture_output=True)
    assert "0 runs" in scan(project)
    staging = "shop.raw.orders.id -> shop.main.staged.id"
    assert flows(store) == {staging, "shop.main.staged.id -> shop.main.report.id"}

    manifest = json.loads((project / "target" / "manifest.json").read_text())
    del manifest["nodes"]["model.shop.report"]
    manifest["metadata"]["generated_at"] = datetime.now(UTC).isoformat()
    (project / "target" / "manifest.json").write_text(json.dumps(manifest))
    scan(project / "target")
    assert flows(store) == {staging}


def test_a_state_holds_no_rendered_value_and_still_shows_edits(store, tmp_path):
    files = {
        "dbt_project.yml": "{name: shop, profile: shop}",
        "profiles.yml": "shop: {target: prod, outputs: {prod: {type: duckdb, path: shop.duckdb}}}",
        "macros/status.sql": "{% macro status() %}'paid'{% endmacro %}",
        "models/paid.sql": """select md5('{{ env_var("SALT") }}' || email) as token, -- {{ env_var("SALT") }}
            '{{ env_var("KEY") }}' as key, '{{ run_started_at }}' as at, '{{ var("region", 1) }}' as region
            from raw.orders where status = {{ status() }}""",
    }
    secrets = {"SALT": "hunter2", "KEY": "0f8fad5b-d9cb-469f-a165-70867728950e"}
    compiling = []
    for side, status, region in (("base", "paid", "north"), ("head", "refunded", "south")):
        for name, text in files.items():
            (tmp_path / side / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / side / name).write_text(text.replace("paid", status))
        command = ["dbt", "-q", "compile", "--vars", f"region: {region}"]
        compiling.append(subprocess.Popen(command, cwd=tmp_path / side, env=os.environ | secrets))
    assert [process.wait(300) for process in compiling] == [0, 0]

    def changed(base, head):
        result = compute_diff(base if base == "store" else str(tmp_path / base), str(tmp_path / head))
        return {(each.column, each.kind) for each in result.changes}

    for side in ("base", "head"):
        scan(tmp_path / side, "--output", tmp_path / f"{side}.jsonl")
        text = (tmp_path / f"{side}.jsonl").read_text()
        assert not any(value in text for value in (*secrets.values(), "north", "south"))
    assert changed("base.jsonl", "head.jsonl") == {("region", "logic"), (None, "rows")}
    assert changed("base.jsonl", "base/target") == set()
    scan(tmp_path / "base")
    assert changed("store", "head.jsonl") == {(None, "rows")}


MIGRATIONS = {
    "V1.sql": """create table people (id int primary key, name varchar(20) default 'x');
        create table sales (id int, line int, buyer int references people, seller int references people (id),
            agent int, constraint both_ids primary key (id, line));
        create table gone (id int references people); create temp table t (id int references people)""",
    "V2.sql": """alter table only sales add constraint by_agent foreign key (agent) references people (id);
        alter table sales drop constraint sales_seller_fkey; drop table gone""",
    "V10.sql": """alter table people rename to customers; alter table customers rename column id to key;
        alter table sales rename column agent to broker; alter table sales add column note text""",
}


def test_scanned_ddl_gives_the_keys_that_its_migrations_leave(store, tmp_path):
    folder = folder_of(tmp_path / "sql", MIGRATIONS)
    scan(folder, *SHOP)
    found = ask(store, get_relationships, None)
    assert {
        (short(r.dataset), *r.columns, short(r.target), *r.target_columns) for r in found.relationships
    } == {
        ("sales", "buyer", "customers", "key"),
        ("sales", "broker", "customers", "key"),
    }
    primary = {
        each.label: [column.name for column in each.columns if column.primary] for each in found.entities
    }
    assert primary == {"customers": ["key"], "sales": ["id", "line"]}
    scan(folder_of(folder, dict.fromkeys(MIGRATIONS, "select 1")), *SHOP)
    assert ask(store, get_relationships, None).relationships == []


def test_declared_columns_expand_stars_and_give_way_to_a_catalog_without_drift(store, tmp_path):
    folder = folder_of(
        tmp_path / "sql", MIGRATIONS | {"all.sql": "create view everyone as select * from customers"}
    )
    scan(folder, *SHOP)
    assert {"customers.key -> everyone.key", "customers.name -> everyone.name"} <= flows(store)
    types = {
        each.label: [c.type for c in each.columns] for each in ask(store, get_relationships, None).entities
    }
    assert types["customers"] == ["int", "varchar(20)"]
    store_all(
        store, task_run("etl.look", 1, "select key from customers", schemas={"customers": "key bigint"})
    )
    scan(folder, *SHOP)
    assert changes(store) == []
