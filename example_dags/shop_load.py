"""Copies the application's tables into the warehouse's `raw` schema, every night."""

from datetime import UTC, datetime

from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer
from airflow.sdk import DAG
from shop_assets import RAW_TABLES

COLUMNS = {
    "customers": {
        "id": "bigint",
        "email": "varchar",
        "full_name": "varchar",
        "country": "varchar",
        "signed_up_at": "timestamp",
    },
    "orders": {
        "id": "bigint",
        "customer_id": "bigint",
        "status": "varchar",
        "total_cents": "bigint",
        "discount_percent": "integer",
        "ordered_at": "timestamp",
        "updated_at": "timestamp",
    },
    "refunds": {
        "id": "bigint",
        "order_id": "bigint",
        "amount_cents": "bigint",
        "refunded_at": "timestamp",
    },
}

with DAG(
    "shop_load",
    schedule="@daily",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    default_args={"owner": "data-platform"},
    # DuckDB admits one writing process at a time.
    max_active_runs=1,
    max_active_tasks=1,
    tags=["shop"],
    doc_md=__doc__,
):
    for table, columns in COLUMNS.items():
        definitions = ", ".join(f"{name} {sql_type}" for name, sql_type in columns.items())
        GenericTransfer(
            task_id=f"load_{table}",
            source_conn_id="shop_application",
            sql=f"select {', '.join(columns)} from {table}",
            destination_conn_id="shop_warehouse",
            destination_table=f"raw.app_{table}",
            preoperator=[
                "create schema if not exists raw",
                f"create or replace table raw.app_{table} ({definitions})",
            ],
            insert_args={"target_fields": list(columns), "executemany": True},
            outlets=[RAW_TABLES[table]],
        )
