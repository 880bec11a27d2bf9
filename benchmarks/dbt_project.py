"""Generates a layered dbt project of any size, to run on DuckDB or as artifacts that need no dbt.

python -m benchmarks.dbt_project project FOLDER --models 200
python -m benchmarks.dbt_project artifacts FOLDER --models 5000
"""

import argparse
import hashlib
import json
import random
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

PROJECT = "bench"
DATABASE = "bench"
SCHEMA = "analytics"
RAW_SCHEMA = "raw"
HOOK = "on-run-end: [\"{{ log('dbt_hooks.capture') }}\"]\n"

KEYS = {"id": "BIGINT", "account_id": "BIGINT", "created_at": "TIMESTAMP"}
"""Every relation starts with these, so that any two can be joined."""
NUMBERS = ("amount", "price", "quantity", "tax", "discount", "fee", "weight", "score", "balance", "cost")
TEXTS = ("status", "region", "channel", "currency", "plan", "segment", "country", "email", "category", "tier")
REFERENCE = re.compile(r"\{\{ (?:ref\(|source\('app', )'(\w+)'\) \}\}")


@dataclass
class Relation:
    name: str
    columns: dict[str, str]
    layer: str = "source"
    sql: str = ""
    tests: list[tuple[str, str]] = field(default_factory=list)

    @property
    def schema(self) -> str:
        return SCHEMA if self.sql else RAW_SCHEMA

    @property
    def key(self) -> str:
        return f"model.{PROJECT}.{self.name}" if self.sql else f"source.{PROJECT}.app.{self.name}"

    @property
    def call(self) -> str:
        return f"{{{{ ref('{self.name}') }}}}" if self.sql else f"{{{{ source('app', '{self.name}') }}}}"

    @property
    def quoted(self) -> str:
        return f'"{DATABASE}"."{self.schema}"."{self.name}"'

    @property
    def materialization(self) -> str:
        return "view" if self.layer == "staging" else "table"

    def sample(self, dice: random.Random, type_name: str, most: int) -> list[str]:
        names = [name for name, each in self.columns.items() if each == type_name]
        return dice.sample(names, min(most, len(names)))


def generate(models: int, seed: int = 1) -> list[Relation]:
    """Sources and models in dependency order: 35% staging, 40% intermediate, and the rest marts."""
    dice = random.Random(seed)
    sources = [_source(dice, number) for number in range(max(1, round(models * 0.35)))]
    built = [_staging(dice, source) for source in sources]
    while len(built) < models:
        layer = "intermediate" if len(built) < models * 0.75 else "marts"
        shape = dice.choice([_joined, _joined, _aggregated, _windowed])
        # Teams build on their own neighbourhood, and on a few models that everyone shares.
        start = dice.randrange(len(built))
        pool = built[max(0, start - 20) : start + 20] + built[:3]
        sql, columns = shape(dice, *(dice.choice(pool) for _ in range(3)))
        built.append(
            Relation(f"{'int' if layer == 'intermediate' else 'fct'}_{len(built)}", columns, layer, sql)
        )
    for model in built:
        model.tests = [(test, "id") for test in ("unique", "not_null") if dice.random() < 0.3]
    return sources + built


def _source(dice: random.Random, number: int) -> Relation:
    numbers = dict.fromkeys(dice.sample(NUMBERS, dice.randint(3, 10)), "DOUBLE")
    texts = dict.fromkeys(dice.sample(TEXTS, dice.randint(3, 10)), "VARCHAR")
    return Relation(f"table_{number}", KEYS | numbers | texts | {"is_deleted": "BOOLEAN"})


def _staging(dice: random.Random, source: Relation) -> Relation:
    forms = {
        "DOUBLE": ["{0}", "{0} / 100.0", "coalesce({0}, 0)", "round({0}, 2)"],
        "VARCHAR": ["{0}", "{0}", "lower(trim({0}))", "nullif({0}, '')"],
    }
    kept = {name: each for name, each in source.columns.items() if each in forms}
    lines = [*KEYS, *(f"{dice.choice(forms[each]).format(name)} as {name}" for name, each in kept.items())]
    sql = f"""with source as (
    select * from {source.call}
),

renamed as (
    select
        {_listed(lines)}
    from source
    where not is_deleted
)

select * from renamed"""
    return Relation(f"stg_{source.name}", KEYS | kept, "staging", sql)


def _joined(
    dice: random.Random, base: Relation, left: Relation, right: Relation
) -> tuple[str, dict[str, str]]:
    columns, lines = dict(KEYS), [f"base.{key}" for key in KEYS]
    for alias, parent, most in (("base", base, 5), ("details", left, 3), ("extras", right, 2)):
        for type_name in ("DOUBLE", "VARCHAR"):
            for name in parent.sample(dice, type_name, most):
                if name not in columns:
                    columns[name] = type_name
                    lines.append(f"{alias}.{name}")
    first, second, third = (parent.sample(dice, "DOUBLE", 1)[0] for parent in (base, left, right))
    net, band = f"net_{dice.randrange(10**6)}", f"band_{dice.randrange(10**6)}"
    lines.append(f"base.{first} - coalesce(details.{second}, 0) as {net}")
    lines.append(f"case when extras.{third} > 100 then 'high' else 'low' end as {band}")
    sql = f"""with base as (select * from {base.call}),

details as (select * from {left.call}),

extras as (select * from {right.call}),

joined as (
    select
        {_listed(lines)}
    from base
    left join details on details.id = base.id
    left join extras on extras.id = base.id and extras.created_at <= base.created_at
)

select * from joined"""
    return sql, columns | {net: "DOUBLE", band: "VARCHAR"}


def _aggregated(
    dice: random.Random, base: Relation, facts: Relation, _: Relation
) -> tuple[str, dict[str, str]]:
    totals = {
        f"total_{dice.randrange(10**6)}": f"{dice.choice(['sum', 'avg', 'max'])}({name})"
        for name in facts.sample(dice, "DOUBLE", 4)
    }
    texts = base.sample(dice, "VARCHAR", 5)
    lines = [*(f"base.{name}" for name in (*KEYS, *texts)), *(f"totals.{name}" for name in totals)]
    sql = f"""with totals as (
    select
        {_listed(["account_id", *(f"{value} as {name}" for name, value in totals.items())])}
    from {facts.call}
    where created_at >= '2020-01-01'
    group by 1
    having count(*) > 0
),

final as (
    select
        {_listed(lines)}
    from {base.call} as base
    left join totals on totals.account_id = base.account_id
)

select * from final"""
    return sql, KEYS | dict.fromkeys(texts, "VARCHAR") | dict.fromkeys(totals, "DOUBLE")


def _windowed(dice: random.Random, base: Relation, *_: Relation) -> tuple[str, dict[str, str]]:
    number, running = base.sample(dice, "DOUBLE", 1)[0], f"running_{dice.randrange(10**6)}"
    sql = f"""with ranked as (
    select
        *,
        row_number() over (partition by id order by created_at desc) as recency,
        sum({number}) over (partition by account_id order by created_at) as {running}
    from {base.call}
)

select
        {_listed([*base.columns, running])}
from ranked
where recency = 1"""
    return sql, base.columns | {running: "DOUBLE"}


def _listed(lines: list[str]) -> str:
    return ",\n        ".join(lines)


def write_project(folder: Path, models: int, seed: int = 1, hook: bool = True) -> None:
    """A project that `dbt build` runs in `folder`, with its profile and a DuckDB file of sources."""
    relations = generate(models, seed)
    for model in (each for each in relations if each.sql):
        path = folder / "models" / model.layer / f"{model.name}.sql"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{{{{ config(materialized='{model.materialization}') }}}}\n\n{model.sql}\n")
    tables = [{"name": each.name} for each in relations if not each.sql]
    properties = {
        "version": 2,
        "sources": [{"name": "app", "schema": RAW_SCHEMA, "tables": tables}],
        "models": [
            {"name": each.name, "columns": [{"name": "id", "data_tests": [test for test, _ in each.tests]}]}
            for each in relations
            if each.tests
        ],
    }
    output = {"type": "duckdb", "path": str(folder.resolve() / f"{DATABASE}.duckdb"), "schema": SCHEMA}
    settings = f"name: {PROJECT}\nprofile: {PROJECT}\nflags: {{send_anonymous_usage_stats: false}}\n"
    (folder / "models" / "properties.yml").write_text(json.dumps(properties, indent=1))
    (folder / "profiles.yml").write_text(
        json.dumps({PROJECT: {"target": "prod", "outputs": {"prod": output}}})
    )
    (folder / "dbt_project.yml").write_text(settings + (HOOK if hook else ""))
    _load_sources(output["path"], [each for each in relations if not each.sql])


def _load_sources(path: str, sources: list[Relation]) -> None:
    import duckdb

    values = {"BIGINT": "n", "TIMESTAMP": "'2024-01-01'", "DOUBLE": "n", "VARCHAR": "n", "BOOLEAN": "false"}
    with duckdb.connect(path) as connection:
        connection.execute(f"begin; create schema if not exists {RAW_SCHEMA}")
        for source in sources:
            columns = ", ".join(f"{values[each]}::{each} as {name}" for name, each in source.columns.items())
            connection.execute(
                f"create or replace table {source.quoted} as select {columns} from range(20) t(n)"
            )
        connection.execute("commit")


def write_artifacts(folder: Path, models: int, seed: int = 1) -> None:
    """The manifest.json and catalog.json that `dbt docs generate` would write, in the fields readers use."""
    relations = {each.name: each for each in generate(models, seed)}
    manifest: dict[str, dict] = {"nodes": {}, "sources": {}, "macros": {}, "exposures": {}}
    catalog: dict[str, dict] = {"nodes": {}, "sources": {}}
    for relation in relations.values():
        section = "nodes" if relation.sql else "sources"
        manifest[section][relation.key] = _node(relation, relations)
        catalog[section][relation.key] = _catalog_entry(relation)
        for test in (_test_node(relation, *each) for each in relation.tests):
            manifest["nodes"][test["unique_id"]] = test
    parents = {key: node["depends_on"]["nodes"] for key, node in manifest["nodes"].items()}
    children = defaultdict(list)
    for key, its_parents in parents.items():
        for parent in its_parents:
            children[parent].append(key)
    manifest["parent_map"] = {key: [] for key in manifest["sources"]} | parents
    manifest["child_map"] = {key: children[key] for key in manifest["parent_map"]}
    folder.mkdir(parents=True, exist_ok=True)
    for name, version, content in (("manifest", 12, manifest), ("catalog", 1, catalog)):
        metadata = {
            "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{name}/v{version}.json",
            "dbt_version": "1.12.0",
            "generated_at": "2025-01-01T00:00:00Z",
            "invocation_id": f"generated-{models}-{seed}",
            "project_name": PROJECT,
            "adapter_type": "duckdb",
        }
        (folder / f"{name}.json").write_text(json.dumps({"metadata": metadata, **content}))


def _node(relation: Relation, relations: dict[str, Relation]) -> dict:
    path = f"{relation.layer}/{relation.name}.sql" if relation.sql else "properties.yml"
    node = _common_fields(relation.key, relation.name, relation.schema, path)
    node["relation_name"] = relation.quoted
    if not relation.sql:
        return node | {"source_name": "app", "identifier": relation.name, "config": {"enabled": True}}
    parents = [relations[name].key for name in dict.fromkeys(REFERENCE.findall(relation.sql))]
    compiled = REFERENCE.sub(lambda call: relations[call[1]].quoted, relation.sql)
    return node | _code_fields(relation.name, relation.materialization, relation.sql, compiled, parents)


def _test_node(model: Relation, test: str, column: str) -> dict:
    name = f"{test}_{model.name}_{column}"
    condition = f"group by {column} having count(*) > 1" if test == "unique" else f"where {column} is null"
    raw, compiled = f"{{{{ test_{test}(**kwargs) }}}}", f"select {column} from {model.quoted} {condition}"
    node = _common_fields(f"test.{PROJECT}.{name}", name, f"{SCHEMA}_dbt_test__audit", "properties.yml")
    node |= _code_fields(name, "test", raw, compiled, [model.key])
    node["config"]["schema"] = "dbt_test__audit"
    return node | {
        "attached_node": model.key,
        "column_name": column,
        "test_metadata": {"name": test, "kwargs": {}},
    }


def _common_fields(key: str, name: str, schema: str, path: str) -> dict:
    place = {"database": DATABASE, "schema": schema, "path": path, "original_file_path": f"models/{path}"}
    names = {"unique_id": key, "resource_type": key.partition(".")[0], "name": name, "package_name": PROJECT}
    return names | place | {"fqn": [PROJECT, name], "description": "", "columns": {}, "tags": [], "meta": {}}


def _code_fields(alias: str, materialization: str, raw: str, compiled: str, parents: list[str]) -> dict:
    return {
        "alias": alias,
        "language": "sql",
        "raw_code": raw,
        "compiled": True,
        "compiled_code": compiled,
        "checksum": {"name": "sha256", "checksum": hashlib.sha256(raw.encode()).hexdigest()},
        "config": {"enabled": True, "materialized": materialization, "schema": None, "database": None},
        "depends_on": {"macros": [], "nodes": parents},
    }


def _catalog_entry(relation: Relation) -> dict:
    type_name = "VIEW" if relation.layer == "staging" else "BASE TABLE"
    return {
        "unique_id": relation.key,
        "metadata": {
            "type": type_name,
            "database": DATABASE,
            "schema": relation.schema,
            "name": relation.name,
        },
        "columns": {
            name: {"name": name, "type": each, "index": index, "comment": None}
            for index, (name, each) in enumerate(relation.columns.items(), 1)
        },
        "stats": {},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("form", choices=["project", "artifacts"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    write = write_project if options.form == "project" else write_artifacts
    write(options.folder, options.models, options.seed)
