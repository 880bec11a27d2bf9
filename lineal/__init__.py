"""Column-level data lineage for Airflow and dbt."""
