import json

import pytest

from lineal.analysis.privacy.report import privacy_report
from lineal.model.subtypes import DIRECT_KINDS, MERGED, THROUGH
from tests.privacy.shop import build, described, exposed
from tests.support.observations import ask

CASES = {
    "md5(email)": "masked",
    "upper(md5(lower(email)))": "masked",
    "encode(sha256(email::bytea), 'hex')": "masked",
    "digest(email, 'sha1')": "masked",
    "md5(email) || plan": "masked",
    "md5(plan) || email": "clear",
    "md5(email) || email": "clear",
    "coalesce(md5(email), email)": "clear",
    "case when id > 1 then md5(email) else email end": "clear",
    "case when email like 'a%' then md5(email) end": "masked",
    "max(md5(email))": "masked",
    "md5(max(email))": "masked",
    "md5(string_agg(email, ','))": "masked",
    "min(email)": "clear",
    "string_agg(email, ',')": "clear",
    "length(email)": "clear",
    "scramble(email)": "clear",
    "unhash(email)": "clear",
    "count(email)": None,
    "count(distinct md5(email)) + 1": None,
    "count(email) filter (where id > 1)": None,
    "count(email) over (partition by email)": None,
    "(select count(email) from customers)": None,
    "count(email) || max(email)": "clear",
    "count(email) || max(md5(email))": "masked",
    "count(id) || max(email)": "clear",
}
QUERIES = {
    "with a as (select count(email) as n from customers) select max(n) * 2 as v from a": None,
    "with a as (select md5(email) as h, plan from customers) select h || plan as v from a": "masked",
    "with a as (select lower(email) as e from customers) select md5(e) as v from a": "masked",
    "select md5(email) as v from customers union all select email from customers": "clear",
    "select md5(email) as v from customers union all select plan from customers": "masked",
    "with recursive r as (select email as v from customers union select md5(v) from r) table r": "clear",
    "with recursive r as (select md5(email) v from customers union select v || 1 from r) table r": "masked",
}


def test_each_source_is_judged_alone_and_stays_so_downstream(store):
    wanted = {f"select {each} as v from customers": form for each, form in CASES.items()} | QUERIES
    models = {f"m{number}": sql for number, sql in enumerate(wanted)}
    build(store, **models, **{f"after_{name}": f"select upper(v) as v from {name}" for name in models})
    found = exposed(store)
    assert {sql: found.get(f"{name}.v") for name, sql in models.items()} == wanted
    assert {sql: found.get(f"after_{name}.v") for name, sql in models.items()} == wanted


def test_kinds_only_grow_when_merged_so_that_a_recursive_query_settles():
    for low in DIRECT_KINDS:
        for high in (each for each in DIRECT_KINDS if MERGED[low][each] == each):
            for role in DIRECT_KINDS:
                assert MERGED[THROUGH[role][low]][THROUGH[role][high]] == THROUGH[role][high]


def test_a_tag_on_a_hash_does_not_undo_it_unless_something_else_is_mixed_in(store):
    retagged = [described(name, tags={"v": ["pii"]}) for name in ("hashed", "copy", "mixed")]
    build(
        store,
        *retagged,
        hashed="select md5(email) as v from customers",
        copy="select v from hashed",
        mixed="select md5(email) || name as v from customers",
    )
    assert exposed(store) == {
        "customers.email": "clear",
        "hashed.v": "masked",
        "copy.v": "masked",
        "mixed.v": "clear",
    }


@pytest.mark.parametrize("expression", ["md5(email)", "max(md5(email))", "count(email)"])
def test_openlineage_carries_masking_out_and_in(store, run, tmp_path, monkeypatch, expression):
    build(store, mart=f"select {expression} as v from customers")
    here = [(each.column, each.masked) for each in ask(store, privacy_report).exposures]
    events = run("export", "openlineage")
    assert '"masking":true' in events.replace(" ", "")
    assert "HASH" not in events
    (tmp_path / "events.json").write_text(events)
    monkeypatch.setenv("LINEAL_HOME", str(tmp_path / "other"))
    run("ingest", "openlineage", tmp_path / "events.json")
    assert [(each["column"], each["masked"]) for each in run("privacy", "--json")] == here


def test_debezium_masks_a_hashed_column(store, run, tmp_path):
    build(store, tags={"email": ["pii"], "name": ["pii"]})
    config = {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "database.hostname": "warehouse",
        "database.dbname": "shop",
        "topic.prefix": "cdc",
        "column.mask.hash.SHA-256.with.salt.x": "public.customers.email",
    }
    (tmp_path / "cdc.json").write_text(json.dumps({"name": "cdc", "config": config}))
    run("ingest", "debezium", tmp_path / "cdc.json")
    sent = {
        each["column_name"]: each["masked"] for each in run("privacy", "--json") if each["stage"] == "leaves"
    }
    assert sent == {"email": True, "name": False}
