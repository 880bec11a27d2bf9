import pytest

from lineal.analysis.export import export
from lineal.analysis.owners import Directory
from lineal.analysis.patterns import names_match
from lineal.model.declared import Annotation, Person, Team
from tests.impact.warehouse import declaring, described, owned
from tests.support.observations import ask, project, store_all, task_run

MEMBER = Person("member@example.com", "member-on-host", "member")
TEAMS = [
    Team("finance", [MEMBER], "money@example.com", aliases=["accounts"]),
    Team("Finance", [Person(user="second")]),
    Team("growth", [MEMBER]),
    Team("disbanded", [], "disbanded@example.com"),
]
DIRECTORY = Directory(TEAMS)


@pytest.mark.parametrize(
    ("given", "parties"),
    [
        (["FINANCE", "accounts", "Money@example.com"], ["finance"]),
        (["member", "@Member-on-host", "Someone <member@example.com>"], ["member@example.com"]),
        (["Sales", "sales@example.com"], ["sales@example.com"]),
        (["Growth", "growth@example.com"], ["growth"]),
        (["ops", "Ops", "@ops"], ["@ops", "ops"]),
        (["airflow", " Airflow ", "", "TBD", "disbanded", "disbanded@example.com"], []),
    ],
)
def test_one_party_is_one_owner_and_nobody_is_none(given, parties):
    assert DIRECTORY.parties(given) == parties


@pytest.mark.parametrize(
    ("owner", "who", "is_member"),
    [
        ("finance", {"user": "second"}, True),
        ("accounts", {"handle": "@MEMBER-on-host"}, True),
        ("member@example.com", {"user": "member"}, True),
        ("outsider@example.com", {"email": "Outsider@example.com"}, True),
        ("@outsider", {"handle": "outsider"}, True),
        ("outsider", {"user": "outsider"}, True),
        ("outsider", {"handle": "outsider"}, False),
        ("finance", {"user": "finance"}, False),
        ("finance", {"handle": "member"}, False),
        ("finance", {}, False),
        ("airflow", {"user": "airflow"}, False),
        ("disbanded", {"email": "disbanded@example.com"}, False),
    ],
)
def test_who_speaks_for_an_owner(owner, who, is_member):
    assert DIRECTORY.is_member(owner, **who) == is_member


def test_a_team_is_written_to_at_its_own_address_or_its_peoples():
    addresses = [DIRECTORY.addresses_of(owner) for owner in ("finance", "growth", "a@example.com", "user")]
    assert addresses == [["money@example.com"], ["member@example.com"], ["a@example.com"], []]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [("Public.*", True), ("orders[1]", True), ("*", True), ("ders[1]", False), ("orders?1?", False)],
)
def test_a_pattern_matches_an_ending_and_only_the_star_is_special(pattern, matches):
    assert names_match(pattern, "shop.public.orders[1]") == matches


def test_the_first_source_with_a_real_owner_decides(either_store):
    names = ("named", "in_dbt", "mart_narrow", "mart_wide", "mart_placeholder", "launched")
    annotations = [
        Annotation("named", owners=["by-name"]),
        Annotation("in_*", owners=["loses-to-dbt"]),
        Annotation("mart_*", owners=["wide"]),
        Annotation("mart_n*", owners=["narrow"]),
        Annotation("launched", "x", owners=["of-a-column"]),
    ]
    store_all(
        either_store,
        owned(task_run("nightly.dbt", 1), "of-the-launcher"),
        project(1, dict.fromkeys(names, "select 1 as x"), launched_by="nightly.dbt"),
        owned(task_run("load.it", 2, "create table loaded as select 1 as x"), "of-the-task", "airflow"),
        described("named", owners=["loses-to-name"]),
        described("in_dbt", owners=["money@example.com"]),
        described("mart_placeholder", owners=["disbanded"]),
        declaring(TEAMS, annotations),
    )
    assert {each.name.rpartition(".")[2]: each.owners for each in ask(either_store, export).datasets} == {
        "named": ["by-name"],
        "in_dbt": ["finance"],
        "mart_narrow": ["narrow"],
        "mart_wide": ["wide"],
        "mart_placeholder": ["wide"],
        "launched": ["of-the-launcher"],
        "loaded": ["of-the-task"],
    }
