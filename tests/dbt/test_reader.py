"""The artifact reader, on real artifacts that are changed to look like other projects and versions."""

import json
import shutil

import pytest

from dbt_hooks.artifacts.folder import read_folder
from lineal.errors import InputError
from lineal.model.observation import DatasetRef
from tests.dbt.shop_project import edit_json, read

REVENUE = "model.shop.revenue"


def edit_node(target, key, **fields):
    edit_json(target / "manifest.json", lambda manifest: manifest["nodes"][key].update(fields))


def keep_nodes(target, wanted):
    def change(manifest):
        manifest["nodes"] = {key: node for key, node in manifest["nodes"].items() if wanted(key)}

    edit_json(target / "manifest.json", change)


def test_docs_generate_gives_lineage_and_columns_but_no_run(duck):
    seen = read(duck.docs.target)
    assert seen.states() == {}
    assert seen.jobs["revenue"].lineage.evidence == "complete"
    assert seen.columns("orders")[-1] == "coupon"
    assert seen.datasets["orders"].at > seen.observation.at


def test_a_parsed_manifest_gives_intended_table_lineage(duck, target):
    (target / "run_results.json").unlink()
    shutil.copy(duck.freshness.target / "manifest.json", target)
    jobs = read(target).jobs
    lineage = jobs["refunds"].lineage
    assert (lineage.evidence, lineage.reason) == ("intended", "not compiled")
    assert [ref.parts[-1] for ref in lineage.inputs] == ["stg_orders"]


def test_freshness_after_a_build_takes_none_of_the_builds_runs(duck):
    assert set(read(duck.freshness.target).states()) == {"dbt shop", "app.orders"}


@pytest.mark.parametrize(("build", "pinned"), [("second", True), ("retried", False)])
def test_a_catalog_is_pinned_only_on_a_run_before_it(duck, tmp_path, build, pinned):
    target = shutil.copytree(getattr(duck, build).target, tmp_path / "target")
    shutil.copy(duck.docs.target / "catalog.json", target)
    reports = read(target).observation.datasets
    [report] = [each for each in reports if each.ref.parts[-1] == "revenue" and each.columns]
    assert (report.run is not None, report.at) == (pinned, read(duck.docs.target).datasets["revenue"].at)


def test_a_catalog_of_another_target_gives_no_columns(duck, target):
    text = (duck.docs.target / "catalog.json").read_text()
    (target / "catalog.json").write_text(text.replace('"schema": "analytics', '"schema": "dev'))
    with_columns = {each.ref.parts[-1] for each in read(target).observation.datasets if each.columns}
    assert with_columns == {"orders", "customers", "history"}
    assert "catalog.json: the manifest puts them elsewhere" in read_folder(target).notes[0]


def test_fields_of_structs_are_not_columns(duck, tmp_path):
    target = shutil.copytree(duck.docs.target, tmp_path / "target")
    types = {"id": "INT64", "address": "STRUCT<city STRING>", "address.city": "STRING", "total": "INT64"}
    columns = {name: {"name": name, "type": types[name], "index": i} for i, name in enumerate(types, 1)}
    edit_json(target / "catalog.json", lambda catalog: catalog["nodes"][REVENUE].update(columns=columns))
    found = read(target).datasets["revenue"].columns
    assert [(column.name, column.ordinal) for column in found] == [("id", 1), ("address", 2), ("total", 3)]


@pytest.mark.parametrize("kept", ["operation.", "test.", "model.shop.order_log", "seed."])
def test_the_scope_stays_when_nodes_are_removed(target, kept):
    before = read(target).observation.scope.key
    keep_nodes(target, lambda key: key.startswith(kept))
    assert read(target).observation.scope.key == before == "dbt:shop@duckdb://?/warehouse.analytics"


@pytest.mark.parametrize(("given", "rows"), [("7", 7), (7.0, 7), (0, 0), (-1, None), ("n/a", None)])
def test_row_counts_as_adapters_spell_them(target, given, rows):
    def change(results):
        for result in results["results"]:
            result["adapter_response"]["rows_affected"] = given

    edit_json(target / "run_results.json", change)
    assert read(target).datasets["revenue"].rows_written == rows


def test_unquoted_names_fold(target):
    edit_node(target, REVENUE, relation_name='warehouse."analytics".revenue')
    seen = read(target, "snowflake://org-account")
    parts = ("warehouse", "analytics", "revenue")
    assert seen.statement("revenue").target == DatasetRef(
        "snowflake://org-account", parts, (False, True, False)
    )


def test_a_model_of_another_project_is_a_table_and_no_job(target):
    edit_node(target, "model.shop.stg_orders", original_file_path="", path="")
    seen = read(target)
    assert "stg_orders" not in seen.jobs
    assert seen.statement("revenue").inputs == [seen.datasets["stg_orders"].ref]


def test_config_that_changes_the_output_changes_the_digest(target):
    digests = [read(target).jobs["revenue"].code.digest]
    for config in ({"materialized": "table", "tags": ["new"]}, {"materialized": "view"}):
        edit_node(target, REVENUE, unrendered_config=config)
        digests.append(read(target).jobs["revenue"].code.digest)
    assert digests[0] == digests[1] != digests[2]


def test_a_long_chain_of_ephemeral_models(target):
    def lengthen(manifest):
        nodes, parent = manifest["nodes"], "model.shop.paid_orders"
        for number in range(1500):
            key = f"model.shop.step_{number}"
            nodes[key] = nodes["model.shop.paid_orders"] | {
                "unique_id": key,
                "depends_on": {"nodes": [parent]},
            }
            parent = key
        nodes[REVENUE]["depends_on"]["nodes"] = [parent]

    edit_json(target / "manifest.json", lengthen)
    assert [ref.parts[-1] for ref in read(target).statement("revenue").inputs] == ["stg_orders"]


def test_unknown_fields_nodes_and_spellings_change_nothing(target):
    clean = read(target).observation
    edit_node(target, REVENUE, from_the_future={"a": [1]})
    novel = {"unique_id": "novel.shop.x", "resource_type": "novel", "name": "x", "package_name": "shop"}
    edit_json(target / "manifest.json", lambda manifest: manifest["nodes"].update({"novel.shop.x": novel}))
    for name in ("manifest.json", "run_results.json"):
        text = json.dumps(json.loads((target / name).read_text()), indent=1, sort_keys=True)
        (target / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read(target).observation == clean


@pytest.mark.parametrize("name", ["manifest.json", "run_results.json", "sources.json", "catalog.json"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "cut short"),
        (b'{"metadata": {"dbt', "cut short"),
        (b"<html>Sign in</html>", "not JSON"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[" * 200_000, "nesting"),
        (b"[]", "wrong type"),
        (b'{"status": {"code": 404}}', "lacks 'metadata'"),
    ],
    ids=["empty", "truncated", "html", "utf-16", "deep", "list", "api error"],
)
def test_a_spoiled_file_is_named(target, name, content, cause):
    (target / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} .*{cause}"):
        read(target)


def test_a_file_under_the_wrong_name(target):
    shutil.copy(target / "run_results.json", target / "manifest.json")
    with pytest.raises(InputError, match=r"manifest\.json holds dbt's run_results"):
        read(target)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("manifest.json", lambda m: m["metadata"].update(dbt_schema_version="/manifest/v6.json"), "dbt 1.3"),
        ("manifest.json", lambda m: m["nodes"][REVENUE].pop("schema"), "lacks 'schema'"),
        ("manifest.json", lambda m: m["nodes"][REVENUE].update(description=[1]), "wrong type"),
        (
            "manifest.json",
            lambda m: m["nodes"]["model.shop.stg_orders"].update(depends_on={"nodes": [REVENUE]}),
            "cycle",
        ),
        ("run_results.json", lambda r: r["results"][0].pop("status"), "lacks 'status'"),
        ("run_results.json", lambda r: r["results"][0].update(compiled_code=7), "wrong type"),
    ],
)
def test_a_wrong_field_is_named(target, name, change, cause):
    edit_json(target / name, change)
    with pytest.raises(InputError, match=f"{name} .*{cause}"):
        read(target)
