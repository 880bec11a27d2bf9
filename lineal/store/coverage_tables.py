"""Tables behind the coverage trend."""

from sqlalchemy import Integer, Text

from lineal.store.tables import key_column, link_table, required

coverage_days = link_table(
    "coverage_days",
    key_column("environment", Text),
    # Empty for the whole environment, else `dag:ID` or `owner:NAME`.
    key_column("part", Text),
    key_column("day", Text),
    required("covered", Integer),
    required("total", Integer),
)
"""Each day's last count. The store keeps no past owners, so past coverage cannot be worked out later."""
