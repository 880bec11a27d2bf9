import csv
import io
import json
from html.parser import HTMLParser
from urllib.request import Request, urlopen

import pytest

from lineal.analysis.lens import Lens, moment
from lineal.analysis.rights import Caller, rights_of
from lineal.errors import InputError, NotFoundError
from lineal.model.observation import ForeignKey
from lineal.questions.dictionary import get_conflicts, get_dictionary
from lineal.questions.privacy import get_privacy, get_subject_search
from tests.privacy.shop import CUSTOMERS, build, declaring, described
from tests.support.api import new_token, served
from tests.support.observations import HOUR, START, project, short, store_all, table, task_run

ASSETS = """
assets:
  - {type: dashboard, name: Mailing list, owner: crm@example.com, depends_on: [mart.address]}
  - {type: dashboard, name: Everything, depends_on: [mart]}
  - {type: dashboard, name: Plans, depends_on: [customers.plan]}
annotations:
  - {match: mart, owner: finance@example.com}
"""


@pytest.fixture
def shop(store, run, tmp_path):
    export = task_run("crm.export", 2, "copy (select address from mart) to '/exports/mail.csv'")
    build(store, export, mart="select id, lower(email) as address, md5(email) as token from customers")
    (tmp_path / "assets.yml").write_text(ASSETS)
    run("ingest", "declared", tmp_path / "assets.yml")


def test_personal_data_reaches_files_and_dashboards(shop, run):
    found = {short(each["column"]): each for each in run("privacy", "--json")}
    assert {name: (each["stage"], each["masked"], each["possible"]) for name, each in found.items()} == {
        "customers.email": ("enters", False, False),
        "mart.address": ("lives", False, False),
        "mart.token": ("lives", True, False),
        "/exports/mail.csv.address": ("leaves", False, False),
        "Mailing list": ("leaves", False, False),
        "Everything": ("leaves", False, False),
    }
    assert [*map(short, found["Mailing list"]["via"])] == ["customers.email", "mart.address"]
    printed = run("privacy")
    assert "token  pii  masked" in printed
    assert "Personal data is in 6 places in 5 datasets; 1 masked." in printed
    assert "salary" in run("privacy", "suggest")


def test_the_csv_says_who_writes_and_owns_each_place(shop, run):
    rows = list(csv.DictReader(io.StringIO(run("privacy", "audit", "--format", "csv"))))
    token = next(row for row in rows if row["column"] == "token")
    assert [token[key] for key in ("tag", "stage", "form", "jobs", "owners")] == [
        *("pii", "lives", "masked", "shop.mart", "finance@example.com")
    ]


def test_a_past_audit_says_whose_tags_it_uses(store, run):
    build(store, project(5, {"mart": "select id from customers"}), mart="select email from customers")
    page = run("privacy", "audit", "--as-of", moment(START + 2 * HOUR).isoformat())
    assert "mart.email" in page
    assert "today&#x27;s are used" in page
    assert "mart.email" not in run("privacy", "audit")


def test_a_past_report_leaves_out_tables_that_were_not_yet_seen(store, run):
    later = [
        described("leads", "email text, phone text", tags={"email": ["pii"]}),
        described("noted", tags={"email": ["pii"]}),
        described("patients", whole=["phi"]),
    ]
    for each in later:
        each.at = START + 5 * HOUR
    build(store, *later, mart="select email from customers")

    def listed(hour):
        report = run("privacy", "audit", "--json", "--as-of", moment(START + hour * HOUR).isoformat())
        return {short(each["column"]) for each in report["exposures"] + report["suggestions"]}

    assert listed(2) == {"customers.email", "customers.salary", "mart.email"}
    assert listed(6) - listed(2) == {"leads.email", "leads.phone", "noted.email", "patients"}


def test_an_audit_is_written_in_the_format_that_its_name_promises(store, run, tmp_path):
    build(store, mart="select email from customers")
    for name, start in (("a.HTML", "<!"), ("a.csv", '"tag",'), ("a.json", "{")):
        run("privacy", "audit", "-o", tmp_path / name)
        assert (tmp_path / name).read_text("utf-8-sig").startswith(start)
    for command in (["privacy", "audit"], ["privacy", "audit", "--format", "html"], ["relationships"]):
        with pytest.raises(InputError, match=r"a\.pdf was not written"):
            run(*command, "-o", tmp_path / "a.pdf")
    assert not (tmp_path / "a.pdf").exists()


def test_users_text_stays_text(store, run):
    nasty = '=cmd|"/c calc"!A1 <img src=//x onerror=alert(1)>\x1b[2J'
    store_all(
        store,
        described(
            nasty, "email text, n text", tags={"email": [f"pii:{nasty}"], "n": ["pii"]}, owners=[nasty]
        ),
        declaring({"match": "*", "column": "n", "declassifies": ["pii"], "reason": nasty, "by": f" {nasty}"}),
    )
    elements, parser = set(), HTMLParser()
    parser.handle_starttag = lambda name, _: elements.add(name)
    parser.feed(run("privacy", "audit"))
    assert "table" in elements
    assert not elements & {"img", "script", "link"}
    cells = [
        cell for row in csv.reader(io.StringIO(run("privacy", "audit", "--format", "csv"))) for cell in row
    ]
    assert f"'{nasty}" in cells
    assert not any(cell.strip().startswith("=") for cell in cells)
    assert "\x1b" not in run("privacy")


def test_a_subjects_request_follows_copies_hashes_and_keys(store, run):
    key = ForeignKey(["buyer"], table("dim"), ["key"])
    build(
        store,
        described("orders", "buyer int, cents int", foreign_keys=[key]),
        described("leads", "phone text", tags={"phone": ["pii"]}),
        dim="select id as key, email from customers",
        shared="select md5(id::text) as token, id + 1 as next from customers",
        totals="select count(id) as n from customers",
    )
    found = run("privacy", "subject", "dim.key", "--json")
    assert {
        short(each["dataset"]): {column["name"]: column["match"] for column in each["identifiers"]}
        for each in found["datasets"]
    } == {
        "customers": {"id": "exact"},
        "dim": {"key": "exact"},
        "orders": {"buyer": "exact"},
        "shared": {"token": "masked", "next": "derived"},
    }
    assert [(short(each["dataset"]), each["personal_columns"]) for each in found["others"]] == [
        ("leads", ["phone"])
    ]
    assert "search by: next (derived), token (masked)" in run("privacy", "subject", "customers.id")
    with pytest.raises(InputError, match="is a dataset"):
        run("privacy", "subject", "customers")


def test_the_api_gives_the_same_answers(shop, store, run, monkeypatch):
    commands = [
        ("privacy", "--tag", "pii", "--json"),
        ("privacy", "subject", "customers.email", "--json"),
        ("dictionary", "mart", "--json"),
        ("dictionary", "conflicts", "--json"),
        ("relationships", "mart", "--json"),
        ("schema", "compare", moment(START).isoformat(), "--json"),
        ("schema", "log", "customers", "--json"),
    ]
    local = [run(*each) for each in commands]
    token = new_token(store, "ci")
    with served(store) as url:
        monkeypatch.setenv("LINEAL_URL", url)
        monkeypatch.setenv("LINEAL_TOKEN", token)
        assert [run(*each) for each in commands] == local
        for path, wanted in (
            ("privacy/audit", "<h3>Where it leaves"),
            ("schema/log.csv?name=customers", "first seen"),
        ):
            request = Request(f"{url}/lineal/api/v1/{path}", headers={"Authorization": f"Bearer {token}"})
            with urlopen(request) as response:
                assert wanted in response.read().decode()


class Outsider:
    caller = Caller("user", "outsider")

    def readable_dags(self, dag_ids):
        return dag_ids - {"secret"}

    def may_read_code(self, dag_id):
        return True


def test_hidden_dags_pass_tags_on_and_stay_unnamed(store):
    store_all(
        store,
        described("customers", CUSTOMERS, tags={"email": ["pii"]}),
        task_run("secret.a", 1, "create table secret_copy as select email, salary from customers"),
        task_run("secret.b", 2, "create table shared as select email from secret_copy"),
        task_run("secret.c", 2, inputs=[table("secret_copy")], outputs=[table("scores")]),
        task_run("open.c", 3, "create table mart as select email from shared, scores"),
    )
    with store.read() as connection:
        lens = Lens(connection, rights=rights_of(Outsider(), connection))
        report = get_privacy(lens)
        answers = report, get_subject_search(lens, "mart.email"), get_dictionary(lens), get_conflicts(lens)
    assert [*map(short, report.exposures[1].via)] == ["customers.email", "restricted", "shared.email"]
    assert "secret" not in json.dumps([each.model_dump(mode="json") for each in answers])


def test_the_audit_gives_each_tag_its_own_path_and_form(store, run):
    patients = described(
        "patients", "diagnosis text, mail text", tags={"diagnosis": ["phi"], "mail": ["pii"]}
    )
    build(store, patients, mart="select md5(diagnosis) || mail as key from patients")
    rows = csv.DictReader(io.StringIO(run("privacy", "audit", "--format", "csv")))
    assert {row["tag"]: (row["form"], short(row["via"])) for row in rows if row["column"] == "key"} == {
        "phi": ("masked", "patients.diagnosis"),
        "pii": ("unmasked", "patients.mail"),
    }


def test_a_subjects_request_finds_the_source_of_a_cleaned_identifier(shop, run):
    found = run("privacy", "subject", "mart.address", "--json")["datasets"]
    carriers = {short(each["dataset"]): each["identifiers"] for each in found}
    assert carriers["customers"] == [{"name": "email", "match": "derived"}]


def test_a_time_before_all_history_is_refused(store, run):
    build(store, mart="select email from customers")
    with pytest.raises(NotFoundError, match="history starts at"):
        run("privacy", "audit", "--as-of", "2020-01-01")


def test_a_mistyped_tag_is_no_all_clear(store, run):
    build(store, mart="select email from customers")
    with pytest.raises(NotFoundError, match="Did you mean: pii"):
        run("privacy", "--tag", "pi")
