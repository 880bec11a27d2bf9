"""A run that Lineal captured and that OpenLineage told of too."""

from itertools import permutations

from sqlalchemy import select

from lineal.analysis.export import export
from lineal.analysis.lens import Lens
from lineal.analysis.rights import rights_of
from lineal.model.observation import Observation
from lineal.store import tables
from tests.openlineage.events import Outsider, dataset, event, job_type, parent, runs, task_event, tell
from tests.support.observations import flows, inputs, project, store_all, task_run

SQL = "create table totals as select cents from orders"


def report(store, *reports):
    for each in reports:
        store_all(store, each) if isinstance(each, Observation) else tell(store, each)


def told(hour):
    return [task_event(kind, "shop.load", hour, ["guess"], ["totals"]) for kind in ("START", "COMPLETE")]


def test_it_appears_once_and_our_lineage_stands_in_any_order(new_store):
    for order in permutations([task_run("shop.load", 1, SQL), *told(1)]):
        store = new_store()
        report(store, *order, *told(2), task_run("shop.load", 2, SQL))
        assert runs(store) == [("shop.load", "success")] * 2
        assert inputs(store) == {"orders": [], "totals": ["orders"]}
        with store.read() as connection:
            own = select(tables.spans.c.valid_to).where(tables.spans.c.basis == "run")
            assert connection.scalars(own).all() == [None]


def test_the_told_lineage_stands_where_the_listener_saw_none(store):
    from_scheduler = task_run("shop.load", 1)
    from_scheduler.jobs[0].lineage = None
    report(store, from_scheduler, *told(1), task_run("shop.load", 2))
    assert runs(store) == [("shop.load", "success")] * 2
    assert inputs(store)["totals"] == ["guess"]
    report(store, task_run("shop.load", 3, SQL))
    assert inputs(store)["totals"] == ["orders"]


def test_a_task_that_runs_dbt_does_not_repeat_its_models(store):
    report(store, project(1, {"totals": "select cents from orders"}, launched_by="shop.load"), *told(1))
    assert inputs(store)["totals"] == ["orders"]


def test_dbts_structured_logs_give_a_models_query_among_its_statements(store):
    dbt = {"dbt_run": {"project_name": "shop", "invocation_id": "1"}}
    statements = [
        "begin",
        "create view shop.public.totals__dbt_tmp as (select cents from shop.public.orders);",
    ]
    for number, sql in enumerate(statements):
        facets = {"jobType": job_type("DBT", "SQL"), "sql": {"query": sql}}
        tell(
            store,
            event("COMPLETE", f"sql.{number}", 1, run_facets=dbt | parent("model.shop.totals"), **facets),
        )
    model = job_type("DBT", "MODEL")
    tell(store, event("COMPLETE", "model.shop.totals", 2, ["orders"], ["totals"], "1", dbt, jobType=model))
    assert flows(store) == {"orders.cents -> totals.cents"}
    assert len(runs(store)) == 1


def test_a_tasks_queries_are_part_of_its_run(new_store):
    query = event(
        "COMPLETE", "shop.load.query.1", 1, ["orders"], ["totals"], "q", parent("shop.load"),
        jobType=job_type("AIRFLOW", "QUERY"), sql={"query": SQL},
    )  # fmt: skip
    for order in permutations([query, task_event("COMPLETE", "shop.load", 1)]):
        store = new_store()
        tell(store, *order)
        assert runs(store) == [("shop.load", "success")]
        assert flows(store) == {"orders.cents -> totals.cents"}


def test_a_dags_events_and_its_spark_jobs_fall_under_its_permissions(new_store):
    owned = dataset("salaries", ownership={"owners": [{"name": "hr"}]})
    family = [
        task_event("COMPLETE", "shop.load", 1, ["staff"]),
        event("START", "app", 1, run_facets=parent("shop.load"), jobType=job_type("SPARK", "APPLICATION")),
        event(
            "COMPLETE",
            "app.write",
            1,
            ["staff"],
            [owned],
            "1",
            parent("app"),
            jobType=job_type("SPARK", "SQL_JOB"),
        ),
    ]
    for order in permutations(family):
        store = new_store()
        tell(store, *order, event("COMPLETE", "public", 1, outputs=["weather"]))
        assert inputs(store)["salaries"] == ["staff"]
        with store.read() as connection:
            seen = export(Lens(connection, rights=rights_of(Outsider(), connection)))
        assert [each.name for each in seen.datasets] == ["shop.public.weather"]
