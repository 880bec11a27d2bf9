"""The data that the shop's DAGs hand to each other."""

import os
from pathlib import Path
from urllib.parse import quote

from airflow.sdk import Asset

DATA = Path(os.environ.get("SHOP_DATA", "~/shop-data")).expanduser()
REGIONAL_SALES_FILE = DATA / "exports" / "regional_sales.csv"


def warehouse_table(schema: str, table: str) -> Asset:
    uri = f"duckdb://{quote(str(DATA))}/warehouse.duckdb/{schema}/{table}"
    return Asset(name=f"{schema}.{table}", uri=uri)


RAW_TABLES = {table: warehouse_table("raw", f"app_{table}") for table in ("customers", "orders", "refunds")}
DAILY_SALES = warehouse_table("marts", "daily_sales")
REGIONAL_SALES = Asset(name="regional_sales.csv", uri=REGIONAL_SALES_FILE.as_uri())
