import pytest

from lineal.ingest.writer import ingest
from lineal.model import identity
from lineal.model.observation import Column, DatasetReport, Description, Observation, Scope
from tests.bi.graph import Graph

TABLES = {
    "orders": ["id", "customer_id", "cents", "status", "placed_at", "items"],
    "customers": ["id", "email", "country", "region"],
}


@pytest.fixture
def graph(home):
    return Graph()


@pytest.fixture
def warehouse(store):
    """The tables that another source has already reported."""

    def report(instance="postgres://db:5432"):
        datasets = [
            DatasetReport(
                identity.table(instance, "shop", "marts", name),
                [Column(each) for each in columns],
                description=Description("table"),
            )
            for name, columns in TABLES.items()
        ]
        ingest(store, Observation("dbt", 1.0, Scope(instance, "shop"), datasets=datasets))

    report()
    return report
