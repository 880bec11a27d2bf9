"""Reports on a made-up history: raw feeds staged feeds mart, every morning for three weeks."""

import random
import re
from dataclasses import replace

import pytest

from lineal.analysis.incidents.usual import Track
from lineal.analysis.lens import Lens
from lineal.analysis.rights import rights_of
from lineal.errors import InputError
from lineal.model.observation import Code, ColumnProfile, DatasetReport, Description, JobReport, Run
from lineal.questions.incidents import get_incident, get_signals
from tests.core.test_api import Viewer
from tests.support.api import new_token, served
from tests.support.observations import DAY, HOUR, START, ask, project, short, store_all, table, task_run

TODAY = 10 * 24 - 2
NOON = START + (TODAY + 1.9) * HOUR
MODELS = {
    "staged": "select id, amount, note from raw where status = 'paid'",
    "mart": "select id, amount * 2 as revenue, note from staged",
}
WEEK = (1, 1.1, 1, 0.9, 1.2, 0.3, 0.2)


def morning(age, *, edits=None, rows=None, medians=None, raw="id int, amount int, note text, status text"):
    """`rows` and `medians` scale what is usual, by table."""
    hour, usual = TODAY - 24 * age, 5000 * WEEK[age % 7] * random.Random(age).gauss(1, 0.02)
    load = task_run("load.raw", hour - 1, "insert into raw select * from app", schemas={"raw": raw})
    build = project(hour, MODELS | (edits or {}), launched_by="build.dbt")
    for name, column in (("raw", "amount"), ("staged", "amount"), ("mart", "revenue")):
        median = 50 * (medians or {}).get(name, 1)
        profile = ColumnProfile(column, 0, 90, [median / 2, median, median * 2])
        size = round(usual * (rows or {}).get(name, 1))
        owners = Description(owners=[f"{name}@example.com"])
        build.datasets.append(
            DatasetReport(table(name), row_count=size, profiles=[profile], description=owners)
        )
    return [load, build]


def live(store, *today, days=21):
    store_all(store, *(each for age in range(days, 0, -1) for each in morning(age)), *today)


def report(store, name="mart.revenue", as_of=NOON):
    return ask(store, get_incident, name, as_of=as_of)


def accused(incident):
    return [(short(cause.name), cause.likely) for cause in incident.causes]


def test_a_weekly_pattern_accuses_nobody(store):
    live(store, *morning(0))
    verdicts = [report(store, as_of=NOON - age * DAY).verdict for age in range(22)]
    assert verdicts[:7] == ["nothing_found"] * 7
    assert set(verdicts[7:]) == {"nothing_found", "too_little_history"}
    young = report(store, as_of=NOON - 18 * DAY)
    assert young.verdict == "too_little_history"
    assert "Too little history to judge 3 of 4 tables" in young.notes[0]


def test_the_furthest_shift_explains_the_rest_and_names_whom_to_tell(either_store):
    comment = {"mart": "-- Twice the amount.\n" + MODELS["mart"]}
    live(either_store, *morning(0, rows=dict.fromkeys(("raw", "staged", "mart"), 0.5), edits=comment))
    incident = report(either_store)
    assert accused(incident) == [("raw", True)]
    assert [*map(short, incident.causes[0].explains)] == ["staged", "mart"]
    assert [short(hop.name) for hop in incident.fallout.confirmed] == ["staged", "mart"]
    assert "- mart@example.com: shop.public.mart (seen to be off)" in incident.fallout.message
    assert [(each.kind, each.on_path) for each in incident.upstream[0].evidence] == [
        ("volume", True),
        ("code", False),
    ]


def test_an_edit_counts_only_for_the_columns_that_it_changes(store):
    live(store, *morning(0, edits={"staged": MODELS["staged"].replace("note", "upper(note) as note")}))
    assert accused(report(store)) == []
    incident = report(store, "mart.note")
    assert (incident.verdict, accused(incident), incident.fallout) == (
        "changes_only",
        [("staged", False)],
        None,
    )


def test_an_edit_with_harm_outranks_one_further_up_without(store, command):
    edits = {
        "staged": MODELS["staged"].replace("amount", "abs(amount) as amount"),
        "mart": MODELS["mart"].replace("* 2", "* 200"),
    }
    live(store, *morning(0, edits=edits, medians={"mart": 100}))
    assert accused(report(store)) == [("mart", True), ("staged", False)]
    text = command("incident", "mart.revenue", "--all")
    assert "+select id, amount * 200 as revenue, note from staged" in text
    assert "median of revenue: 5,000, usually 50" in text
    assert "the code of shop.mart changed: revenue" in command("signals", "mart")


def test_harm_that_shows_only_further_down_is_traced_to_the_edit(store):
    live(store, *morning(0, edits={"staged": MODELS["staged"].replace("paid", "open")}, rows={"mart": 0.3}))
    assert accused(report(store)) == [("staged", True)]


def test_a_missing_run_is_the_cause_and_a_late_one_is_only_noted(store):
    live(store, morning(0)[1])
    incident = report(store)
    assert accused(incident) == [("raw", True)]
    assert incident.causes[0].evidence[0].kind == "missing_run"
    store_all(store, task_run("load.raw", TODAY + 1, "insert into raw select * from app"))
    incident = report(store)
    assert incident.verdict == "changes_only"
    assert incident.causes[0].summary == "load.raw ended 2 h later than usual"


def test_a_failed_run_explains_a_failed_test_even_without_history(store):
    load, build = morning(0)
    load.jobs[0].run.state, load.jobs[0].run.error = "failed", "TimeoutError"
    run = Run("check", "failed", "tests", build.at, build.at, failures=3)
    build.jobs.append(
        JobReport("check", "positive", "test", run=run, subject=table("mart"), subject_column="revenue")
    )
    live(store, load, build, days=1)
    incident = report(store)
    assert (accused(incident), incident.causes[0].summary) == (
        [("raw", True)],
        "load.raw failed (TimeoutError)",
    )
    assert incident.upstream[0].evidence[0].text == "test positive failed on 3 rows"
    series = {each.metric: each for each in ask(store, get_signals, "mart").series}
    assert [point.value for point in series["tests_failed"].points] == [1]


def test_a_restricted_viewer_learns_nothing_of_hidden_jobs_or_code(store):
    load, build = morning(0, edits={"mart": MODELS["mart"].replace("* 2", "* 777")})
    load.jobs[0].run.state = "failed"
    live(store, load, build, days=2)
    with store.read() as connection:
        rights = rights_of(Viewer(denied=frozenset({"load"}), code=False), connection)
        lens = Lens(connection, rights=rights)
        incident = get_incident(lens, "mart")
        told = incident.model_dump_json() + get_signals(lens, "raw").model_dump_json()
    assert accused(incident) == [("mart", False)]
    assert not any(secret in told for secret in ("load.raw", "public.app", "* 777"))


def test_signals_mark_the_unusual_point_and_reach_the_cli_over_http(store, command, monkeypatch):
    live(store, *morning(0, rows={"raw": 0.5}, raw="id int, amount text, note text, status text"))
    with served(store) as url:
        monkeypatch.setenv("LINEAL_URL", url)
        monkeypatch.setenv("LINEAL_TOKEN", new_token(store, "ci"))
        signals = command("signals", "raw", "--since", "5d", "--json")
        assert command("incident", "mart", "--json")["causes"][0]["name"] == "shop.public.raw"
    sizes = next(each["points"] for each in signals["series"] if each["metric"] == "row_count")
    assert [point["usual"] is not None for point in sizes] == [False] * 4 + [True]
    assert sizes[-1]["usual"] == pytest.approx(5000, rel=0.1)
    assert [mark["text"] for mark in signals["marks"]] == ["column amount went from int to text"]


def test_a_period_must_start_before_it_ends(store):
    live(store, days=1)
    with pytest.raises(InputError, match="Give an earlier start"):
        ask(store, get_incident, "mart", since="2999-01-01")


@pytest.mark.parametrize("seed", range(20))
def test_half_a_load_shows_in_a_table_that_keeps_every_day(seed):
    chance, size, sizes = random.Random(seed), 10**6, []
    for day in range(35):
        sizes.append(size := size + 3000 * WEEK[(day + seed) % 7] * chance.gauss(1, 0.03))
    track = Track("row_count", None, [day * DAY + chance.uniform(0, 900) for day in range(35)], sizes, ())
    assert track.shifts(0) == {}
    halved = replace(track, values=[*sizes[:-1], (sizes[-1] + sizes[-2]) / 2])
    assert list(halved.shifts(0)) == [34]


def test_a_renamed_source_column_explains_the_failure_and_what_it_blocks(store):
    load, build = morning(0, raw="id int, cents int, note text, status text")
    staged, mart = build.jobs
    staged.run.state, mart.run.state = "failed", "skipped"
    staged.lineage.evidence = mart.lineage.evidence = "intended"
    live(store, load, build, days=2)
    incident = report(store)
    assert (accused(incident), incident.causes[0].summary) == (
        [("raw", True)],
        "column amount was renamed to cents",
    )
    effects = {short(each.name): each.effect for each in incident.fallout.affected if each.id}
    assert effects == {"staged": "breaks", "mart": "blocked"}


def test_harm_without_an_origin_is_said_to_be_only_first_seen(store):
    live(store, *morning(0, rows={"mart": 0.3}), days=15)
    assert report(store).notes[0].startswith("The harm is first seen in shop.public.mart")


def test_drift_reaches_readers_that_came_after_the_last_load(store):
    load, build = morning(0, raw="id int, amount numeric, note text, status text")
    newcomer = task_run("d.new", 0, "create table newcomer as select amount from raw")
    newcomer.at = newcomer.jobs[0].run.ended_at = build.at
    live(store, load, build, newcomer, days=2)
    assert "newcomer" in [short(each.name) for each in report(store).fallout.affected]


STAMPED = "select id, amount * 2 as revenue, '{{ ds }}' as note from staged"


@pytest.mark.parametrize("is_dbt", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "named"),
    [("* 2", "* 3", "revenue"), ("{{ ds }}", "{{ ts }}", "note"), ("'{{ ds }}'", "'fixed'", "note")],
)
def test_a_value_that_each_run_renders_anew_is_no_edit(store, is_dbt, old, new, named):
    for age, template in ((1, STAMPED), (0, STAMPED.replace(old, new))):
        load, build = morning(age, edits={"mart": re.sub("{{.*}}", f"day {age}", template)})
        build.jobs[1].code = Code(template, "sql", template, shown_as_written=is_dbt)
        store_all(store, load, build)
    assert [each.text for each in report(store, "mart").upstream[0].evidence] == [
        f"the code of shop.mart changed: {named}"
    ]


def test_a_literal_that_moves_from_a_macro_into_the_model_is_no_edit(store):
    for age, template in ((1, "select {{ columns() }}"), (0, MODELS["staged"])):
        load, build = morning(age)
        build.jobs[0].code = Code(template, "sql", template, shown_as_written=True)
        store_all(store, load, build)
    assert report(store, "staged").upstream[0].evidence[0].text.endswith("but not what it computes")
