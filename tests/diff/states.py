"""Short ways to write the sides of a diff."""

import re

from lineal.model import identity
from lineal.model.diff import Migration, Proposal
from lineal.model.observation import Code, DatasetReport, JobReport, Lineage, Observation, Scope, Statement
from lineal.questions.diff import post_diff
from tests.support.observations import START, WAREHOUSE, ask, columns, short, statement, table

SOURCES = {
    "orders": "id int, customer_id int, status text, cents int, day date",
    "customers": "id int, name text, region text",
}


def project(models, *, schema="public", sources=SOURCES, instance=WAREHOUSE, compiled=None, incremental=()):
    """Models are `{name: source}`, in which `@name` is a ref. `compiled` replaces some models' SQL."""

    def ref(name):
        return identity.table(instance, "shop", schema if name in models else "public", name)

    jobs = []
    for name, source in models.items():
        template = (compiled or {}).get(name, source)
        sql = re.sub(r"@(\w+)", lambda found: ".".join(ref(found[1]).parts), template)
        inputs = [ref(each) for each in dict.fromkeys(re.findall(r"@(\w+)", template)) if each != name]
        built = Statement(sql, instance, "shop", [schema], target=ref(name), inputs=inputs, variant="full")
        if name in incremental:
            built.target_mode, built.variant = "insert_by_name", "incremental"
        code = Code(source, "sql", source, f"models/{name}.sql", shown_as_written=True)
        owners = [f"{name}@example.com"]
        jobs.append(
            JobReport(name, name, "model", owners=owners, code=code, lineage=Lineage("complete", [built]))
        )
    reports = [DatasetReport(ref(name), columns(text)) for name, text in sources.items()]
    scope = Scope(f"dbt:shop@{instance}/shop.{schema}", "shop", family="shop", members=[*models])
    return Observation("dbt", START, scope, jobs, reports)


def dag(**tasks):
    """A scanned DAG whose tasks run SQL."""
    jobs = [
        JobReport(
            key,
            f"etl.{key}",
            "task",
            code=Code(sql, "sql", sql),
            lineage=Lineage("intended", [statement(sql)]),
        )
        for key, sql in tasks.items()
    ]
    reports = [DatasetReport(table(name), columns(text)) for name, text in SOURCES.items()]
    return Observation("airflow", START, Scope("airflow:etl", "etl", "etl", members=[*tasks]), jobs, reports)


def diff(store, base, head, migration=None):
    """A side is an observation or the models of a project. No base means the store."""
    base, head = (side and [project(side) if isinstance(side, dict) else side] for side in (base, head))
    return ask(
        store,
        post_diff,
        Proposal(base=base, head=head or [], migration=migration and Migration(sql=migration)),
    )


def edits(result):
    return {
        (".".join(filter(None, (short(each.dataset), each.column))), each.kind) for each in result.changes
    }


def effects(result):
    return {short(each.name): each.effect for each in result.affected}
