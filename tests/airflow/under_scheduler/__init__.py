"""A package, so that its Airflow stops when its last test ends."""
