"""Apache Superset: datasets, charts and dashboards."""
