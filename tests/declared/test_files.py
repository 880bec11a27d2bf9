import json
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

from lineal.analysis.declarations import declared
from lineal.analysis.export import export
from lineal.sources.declared.json_schema import json_schema
from lineal.sources.declared.observe import observe
from tests.support.observations import ask, store_all

DOCS = Path(__file__).parents[2] / "docs"


def dashboards(*names):
    return f"assets: {json.dumps([{'type': 'dashboard', 'name': name} for name in names])}"


def assets(store):
    return "".join(each.name for each in ask(store, export).datasets)


def checkout(folder, origin):
    for command in (["init", "-q", folder], ["-C", folder, "remote", "add", "origin", origin]):
        subprocess.run(["git", *command], check=True)


def test_loading_again_retires_what_was_removed(store, declare):
    declare(dashboards("A", "B") + "\nteams: [{name: finance}]")
    declare(dashboards("B", "C"))
    assert (assets(store), ask(store, declared).teams) == ("BC", [])
    declare("assets:")
    assert assets(store) == ""


def test_a_removed_asset_or_field_unlinks_its_readers(declare, cli):
    declare("asset: {type: api, name: R, depends_on: [A, B.x]}", "reader.yml")
    declare("assets: [{type: api, name: A}, {type: api, name: B, fields: [x]}]")
    assert cli("unlinked", "--json") == []
    declare("assets: [{type: api, name: B, fields: [y]}]")
    assert [each["name"] for each in cli("unlinked", "--json")] == ["A", "B.x"]


def test_a_late_load_does_not_undo_a_newer_one(store, write):
    older = observe(write("assets.yml", dashboards("A", "B")))
    store_all(store, observe(write("assets.yml", dashboards("B"))), older)
    assert assets(store) == "B"


def test_a_file_is_the_same_in_any_checkout_of_its_repository(store, declare, tmp_path):
    checkout(tmp_path / "laptop", "git@code.example:data/shop.git")
    checkout(tmp_path / "runner", "https://ci:hunter2@code.example/data/shop")
    checkout(tmp_path / "other", "https://code.example/data/billing")
    declare(dashboards("A"), "laptop/lineage/assets.yml")
    declare(dashboards("B"), "other/lineage/assets.yml")
    assert declare(dashboards("C"), "runner/lineage/assets.yml") == "Stored lineage/assets.yml: 1 asset.\n"
    assert assets(store) == "BC"


def test_outside_a_repository_a_file_is_known_by_its_name_and_items(store, declare):
    declare(dashboards("A", "B"), "release-1/assets.yml")
    declare(dashboards("X"), "elsewhere/assets.yml")
    declare(dashboards("B", "C"), "release-2/assets.yml")
    assert assets(store) == "BCX"


def test_namesakes_that_are_loaded_together_stay_apart(store, cli, write):
    cli("ingest", "declared", write("a/x.yml", dashboards("A", "B")), write("b/x.yml", dashboards("B", "C")))
    assert assets(store) == "ABC"


def test_a_file_that_left_its_folder_retires(store, cli, write, tmp_path):
    gone = write("lineage/sub/a.yaml", dashboards("A"))
    write("lineage/b.yml", dashboards("B"))
    cli("ingest", "declared", tmp_path / "lineage", write("lineage2/c.yml", dashboards("C")))
    gone.unlink()
    cli("ingest", "declared", tmp_path / "lineage")
    assert assets(store) == "BC"


def test_one_bad_file_changes_nothing(store, cli, write, declare):
    declare(dashboards("A"))
    told = cli("ingest", "declared", write("assets.yml", dashboards("B")), write("bad.yml", "assets: [{}]"))
    assert told.endswith("Nothing was stored.")
    assert assets(store) == "A"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (
            "assets:\n- type: api\n  name: A\n  dependOn: x",
            "line 4: `dependOn` is not a key here. Did you mean `depends_on`?",
        ),
        ("asets: []", "line 1: `asets` is not a key here. Did you mean `assets`?"),
        ("asset:\n  name: A", "line 1: `type` is missing here."),
        (
            "asset:\n  name: A\n  type: dashbord",
            "line 3: in `type`, 'dashbord' looks mistyped. Did you mean 'dashboard'?",
        ),
        ("asset:\n  name: A\n  name: B", "line 3: `name` is given twice."),
        (
            "assets:\n- {type: api, name: A}\n- {type: api, name: a}",
            "line 3: 'a' is also declared on line 2.",
        ),
        ("assets:\n\t- a", "line 2, column 1: this is not YAML"),
        ("annotations:\n- match: *.email", "starts with * or @"),
        (
            "annotations:\n- {match: a, declassifies: pii}",
            "line 2: in `annotations`, `declassifies` needs a `reason`.",
        ),
        ("manual_steps:\n- {name: A}", "needs an `owner` and a `reason`"),
        (
            "manual_steps:\n- name: A\n  review_by: 01/02/2027",
            "line 3: `review_by` must be a date like 2026-01-31.",
        ),
        ("asset: {type: api, name: A, url: 'javascript:x'}", "must start with https://"),
        ("assets: {name: A}", "it must be a list"),
        ("- name: A", "Start with `assets:`."),
        ("# nothing yet", "is empty"),
        ("assets: []\n---\nassets: []", "line 3: a second document"),
        ("assets: &all [*all]", "an alias in itself"),
        ("[" * 500, "nests deeper than 100"),
        ("- &a0 []\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(999)), "nests deeper than 100"),
        ("- &b0 []\n" + "".join(f"- &b{n + 1} [*b{n}, *b{n}]\n" for n in range(40)), "through aliases"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_gets_the_place_and_a_suggestion(declare, text, told):
    message = declare(text)
    assert message.startswith("Error: ") and "assets.yml" in message and told in message


def test_a_file_is_read_as_people_write_it(store, declare):
    declare(
        "\ufeff---\r\nassets:\r\n- &a {type: Dashboard, name: NO, owner: ann, tags: }\r\n"
        "- {<<: *a, name: 2026}\r\n"
    )
    assert [(each.name, each.type, each.owners) for each in ask(store, export).datasets] == [
        (name, "dashboard", ["ann"]) for name in ("2026", "NO")
    ]


def test_the_published_schema_is_current():
    remedy = "Run: python -m lineal.sources.declared.json_schema > docs/declarations.schema.json"
    assert json.loads((DOCS / "declarations.schema.json").read_text()) == json.loads(json_schema()), remedy


def test_the_manuals_examples_load_and_fit_the_schema(declare):
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))
    examples = re.findall(r"```yaml\n(.*?)```", (DOCS / "declarations.md").read_text(), re.DOTALL)
    assert examples
    for example in examples:
        validator.validate(yaml.load(example, yaml.BaseLoader))
        assert declare(example).startswith("Stored")
    assert not validator.is_valid({"asset": {"type": "api", "name": "A", "dependOn": "x"}})
