"""What runs inside dbt. Only this package imports dbt."""
