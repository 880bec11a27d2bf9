"""Short ways to add dashboards, descriptions and declarations to a test's warehouse."""

from lineal.model import identity
from lineal.model.declared import Declarations
from lineal.model.observation import (
    ColumnMapping,
    DatasetReport,
    Description,
    JobReport,
    Lineage,
    Observation,
    Scope,
)
from tests.support.observations import START, short, table


def asset(name, *depends_on, feeds=(), type="dashboard", **description):
    """An asset that depends on tables, or on columns written as `table.column`."""
    ref = identity.asset(name)
    columns = [each.split(".") for each in depends_on if "." in each]
    lineage = Lineage(
        "complete",
        inputs=[table(each) for each in depends_on if "." not in each],
        outputs=[ref],
        mappings=[ColumnMapping(table(source), column, ref, None) for source, column in columns],
    )
    jobs = [JobReport("in", name, "asset", lineage=lineage)]
    if feeds:
        feeding = Lineage("complete", inputs=[ref], outputs=[*map(table, feeds)])
        jobs.append(JobReport("out", name, "asset", lineage=feeding))
    report = DatasetReport(ref, description=Description(type, **description))
    return Observation("declared", START, Scope(f"asset:{name}", name), jobs, [report])


def described(name, **description):
    report = DatasetReport(table(name), description=Description(**description))
    return Observation("dbt", START, Scope(f"described:{name}", name), datasets=[report])


def declaring(teams=(), annotations=()):
    declarations = Declarations([*teams], [*annotations])
    return Observation("declared", START, Scope("declarations", "declarations"), declarations=declarations)


def owned(observation, *owners):
    for job in observation.jobs:
        job.owners = [*owners]
    return observation


def effects(entries):
    return {short(each.name): each.effect for each in entries}
