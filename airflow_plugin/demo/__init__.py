"""`lineal demo`: the example shop, run by a real Airflow in a home of its own."""
