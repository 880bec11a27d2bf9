from dataclasses import replace

import pytest

from lineal.analysis.privacy import tagged_columns
from lineal.analysis.privacy.report import privacy_report
from lineal.analysis.privacy.tags import is_personal
from lineal.questions.privacy import DatasetIds, find_holdings, get_privacy
from tests.privacy.shop import CUSTOMERS, build, declaring, described, exposed
from tests.support.observations import HOUR, START, ask, project, short, store_all, table, task_run


def test_tags_follow_values_with_their_path(store):
    build(
        store,
        staged="select id, lower(email) as address from customers where name > 'a'",
        mart="select * from staged",
        filtered="select id from customers where email like 'a%'",
    )
    found = {short(each.column): each for each in ask(store, privacy_report).exposures}
    assert {name: [*map(short, each.via)] for name, each in found.items()} == {
        "customers.email": [],
        "staged.address": ["customers.email"],
        "mart.address": ["customers.email", "staged.address"],
    }
    assert (found["mart.address"].tags, found["mart.address"].jobs) == (["pii"], ["shop.mart"])
    assert ask(store, tagged_columns) == {int(each.id, 16) for each in found.values()}


def test_one_dataset_or_column_gets_what_the_whole_report_says_of_it(store):
    build(store, a="select id, email from customers", b="select email, id from a", c="select id from b")
    whole = ask(store, get_privacy).exposures
    assert ask(store, get_privacy, "b").exposures == [each for each in whole if ".b." in each.column]
    assert ask(store, get_privacy, "b.email").exposures == ask(store, get_privacy, "b").exposures
    assert ask(store, get_privacy, "b.id").exposures == []
    asked = DatasetIds(dataset_ids=[whole[1].dataset_id, "0" * 16])
    assert [(each.tags, each.column_ids) for each in ask(store, find_holdings, asked)] == [
        (["pii"], [whole[1].id])
    ]


@pytest.mark.parametrize(
    "tag", ["pii", "phi", "pii:account_no", "contains_pii", "pii.sensitive", "class:pii"]
)
def test_tags_that_mean_personal_data(tag):
    assert is_personal(tag)


@pytest.mark.parametrize("tag", ["nightly", "non_pii", "pii:false", "pii.none", "delphi", "pii-free"])
def test_tags_that_do_not(tag):
    assert not is_personal(tag)


def test_other_tags_are_named_and_can_be_followed(store):
    build(store, tags={"EMAIL": ["PII"], "plan": ["secret"], "gone": ["pii"]}, copy="select * from customers")
    assert exposed(store) == {"customers.email": "clear", "copy.email": "clear"}
    assert ask(store, privacy_report).other_tags == ["secret"]
    assert set(exposed(store, tags=["Secret"])) == {"customers.plan", "copy.plan"}


def test_annotations_tag_by_pattern_and_by_name(store):
    rules = (
        {"match": "public.cust*", "column": "*mail", "tags": ["pii"]},
        {"match": "customers.salary", "tags": ["pci"]},
    )
    build(store, declaring(*rules), tags={}, copy="select * from customers")
    assert set(exposed(store)) == {"customers.email", "customers.salary", "copy.email", "copy.salary"}


def test_a_tables_tag_is_about_all_columns_unless_some_have_it(store):
    store_all(
        store,
        described("visits", "id int, note text", whole=["phi"]),
        described("people", "id int, email text", whole=["pii"], tags={"email": ["pii"]}),
        described("unseen", whole=["pii"]),
    )
    assert set(exposed(store)) == {"visits.id", "visits.note", "people.email", "unseen"}


def test_a_declassified_column_stops_its_tag_and_gives_the_reason(store):
    rule = {
        "match": "domains",
        "column": "domain",
        "declassifies": ["pii"],
        "reason": "Nobody's.",
        "by": "dpo",
    }
    build(
        store,
        declaring(rule),
        tags={"email": ["pii:email", "phi"]},
        domains="select split_part(email, '@', 2) as domain from customers",
        later="select domain from domains",
    )
    report = ask(store, privacy_report)
    assert [each.tags for each in report.exposures] == [["phi", "pii:email"], ["phi"], ["phi"]]
    assert [(short(each.column), each.tags, each.reason, each.by) for each in report.declassified] == [
        ("domains.domain", ["pii:email"], "Nobody's.", "dpo")
    ]


def test_a_gap_is_possible_exposure(store):
    build(
        store,
        task_run(
            "ml.score", 2, inputs=[table("customers")], outputs=[table("scores")], schemas={"scores": "n int"}
        ),
        task_run("ml.copy", 3, "create table best as select n, 1 as one from scores"),
    )
    assert exposed(store) == {"customers.email": "clear", "scores": "possible", "best.n": "possible"}
    best = ask(store, get_privacy, "best").exposures[0]
    assert (best.reason, [*map(short, best.via)]) == (
        "ml.score: only table lineage was reported",
        ["customers.email", "scores"],
    )
    assert int(best.id, 16) in ask(store, tagged_columns)


def test_a_tag_counts_where_the_columns_are_unknown(store):
    store_all(store, described("raw", tags={"email": ["pii"]}), project(1, {"copy": "select * from raw"}))
    assert exposed(store) == {"raw.email": "clear", "copy": "possible"}


def test_a_job_that_only_selects_it_is_listed(store):
    build(store, task_run("crm.push", 2, "select id, email from customers"))
    readings = ask(store, privacy_report).readings
    assert [(each.job, short(each.column)) for each in readings] == [("crm.push", "customers.email")]


def test_a_tag_repeated_downstream_is_no_new_entry(store):
    build(store, described("copy", tags={"email": ["pii"]}), copy="select email from customers")
    assert [each.stage for each in ask(store, privacy_report).exposures] == ["lives", "enters"]


def test_tags_on_a_cycle_are_kept(store):
    store_all(
        store,
        *(described(name, "email text", tags={"email": ["pii"]}) for name in "ab"),
        task_run("sync.both", 1, "insert into a select email from b", "insert into b select email from a"),
    )
    assert exposed(store) == {"a.email": "clear", "b.email": "clear"}


def test_as_of_uses_the_lineage_of_that_time(store):
    build(store, project(5, {"mart": "select id from customers"}), mart="select id, email from customers")
    assert set(exposed(store)) == {"customers.email"}
    assert set(exposed(store, as_of=START + 2 * HOUR)) == {"customers.email", "mart.email"}


def test_suggestions_are_the_untagged_origins_and_nothing_follows_from_them(store):
    store_all(
        store,
        described("customers", CUSTOMERS, tags={"email": ["pii"]}),
        described(
            "leads", "work_email text, email_sent_at date, has_phone bool, dob date, product_name text"
        ),
        project(1, {"copy": "select work_email from leads"}),
    )
    suggested = [short(each.column) for each in ask(store, privacy_report).suggestions]
    assert suggested == ["customers.salary", "leads.dob", "leads.work_email"]
    assert set(exposed(store)) == {"customers.email"}


def test_a_pattern_over_very_many_datasets(store):
    many = described("t", "id int, work_email text")
    many.datasets = [replace(many.datasets[0], ref=table(f"t{number}")) for number in range(600)]
    store_all(store, many, declaring({"match": "*", "column": "*email", "tags": ["pii"]}))
    assert set(exposed(store)) == {f"t{number}.work_email" for number in range(600)}
