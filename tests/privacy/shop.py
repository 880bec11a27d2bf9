"""A small shop whose customers' data is tagged."""

from lineal.analysis.privacy.report import privacy_report
from lineal.model.declared import Annotation, Declarations
from lineal.model.observation import ColumnNote, DatasetReport, Description, Observation, Scope
from tests.support.observations import START, ask, columns, project, short, store_all, table

CUSTOMERS = "id int, email text, name text, plan text, salary int"


def described(name, schema=None, *, notes=None, tags=None, scope="catalog", **more):
    """`notes` and `tags` are by column; `whole` tags the table."""
    notes, tags = notes or {}, tags or {}
    given = [ColumnNote(column, notes.get(column), tags.get(column, [])) for column in {**notes, **tags}]
    description = Description(tags=more.pop("whole", []), columns=given, **more)
    report = DatasetReport(table(name), schema and columns(schema), description=description)
    return Observation("dbt", START, Scope(f"{scope}:{name}", scope), datasets=[report])


def declaring(*annotations, glossary=()):
    given = Declarations(annotations=[Annotation(**each) for each in annotations], glossary=[*glossary])
    return Observation("declared", START, Scope("declared", "declared"), declarations=given)


def build(store, *more, tags=None, **models):
    customers = described("customers", CUSTOMERS, tags={"email": ["pii"]} if tags is None else tags)
    store_all(store, customers, project(1, models), *more)


def exposed(store, **where):
    """How each place holds personal data: `clear`, `masked` or `possible`."""
    return {
        short(each.column): "possible" if each.possible else "masked" if each.masked else "clear"
        for each in ask(store, privacy_report, **where).exposures
    }
