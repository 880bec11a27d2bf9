"""A pytest plugin that says the `shop` project as dbt-core 1.8 reads it. `make test-with` loads it."""

import pytest

from tests.dbt.shop_project import Shop

LATER_FEATURES = ("microbatch", "pointer_to_the_latest")
"""In the names of the tests that are left out."""
EDITS = {
    "snapshots/order_history.sql": {"config(": "config(target_schema='analytics', "},
    "models/shop.yml": {
        "        config:\n          loaded_at_field: placed_at\n          freshness:": (
            "        loaded_at_field: placed_at\n        freshness:"
        ),
        "config:\n      meta: {external_location": "meta: {external_location",
        "arguments: {to:": "{to:",
        "config: {tags: [money]}": "tags: [money]",
        """to: "ref('customers', v=1)", to_columns: [id]""": "expression: customers_v1 (id)",
        "    time_spine: {standard_granularity_column: date_day}\n": "",
        ", granularity: day": "",
    },
}


@pytest.fixture(scope="session", autouse=True)
def older_shop(session_mocker):
    create = Shop.__init__

    def create_older(shop, *arguments):
        create(shop, *arguments)
        (shop.dir / "models/order_batches.sql").unlink()
        (shop.dir / "models/metricflow_time_spine.sql").write_text("select * from {{ ref('days') }}")
        for path, edits in EDITS.items():
            for old, new in edits.items():
                shop.edit(path, old, new)

    session_mocker.patch.object(Shop, "__init__", create_older)


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not any(feature in item.name for feature in LATER_FEATURES)]
