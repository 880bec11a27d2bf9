"""The sources that see a database from outside its pipelines, and so also see what those pipelines did."""

WAREHOUSE = "warehouse"
QUERY_HISTORY = "queries"
