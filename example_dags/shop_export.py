from airflow.providers.duckdb.hooks.duckdb import DuckDBHook
from airflow.sdk import dag, task
from shop_assets import DAILY_SALES, REGIONAL_SALES, REGIONAL_SALES_FILE

MONTHLY_SALES = """
select date_trunc('month', order_date) as month, region, sum(orders) as orders, sum(revenue) as revenue
from marts.daily_sales
group by 1, 2
order by 1, 2
"""


@dag(schedule=[DAILY_SALES], default_args={"owner": "finance"}, max_active_runs=1, tags=["shop"])
def shop_export() -> None:
    """Writes the file of monthly sales by region that the accountants collect."""

    @task(outlets=[REGIONAL_SALES])
    def export_regional_sales() -> None:
        REGIONAL_SALES_FILE.parent.mkdir(exist_ok=True)
        path = str(REGIONAL_SALES_FILE).replace("'", "''")
        DuckDBHook(duckdb_conn_id="shop_warehouse").run(f"copy ({MONTHLY_SALES}) to '{path}' (header)")

    export_regional_sales()


shop_export()
