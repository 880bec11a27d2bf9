"""Builds a dbt project once, then again with each raw column renamed. Prints what failed and was skipped."""

import json
import os
import sys
from pathlib import Path

import duckdb
from dbt.cli.main import dbtRunner

warehouse, report = sys.argv[1:]
QUIET = ["--log-level", "none", "--log-level-file", "none"]


def execute(sql):
    with duckdb.connect(warehouse) as connection:
        return connection.execute(sql).fetchall()


assert dbtRunner().invoke(["build"]).success
# What the broken builds send must not change the prediction.
os.environ["LINEAL_HOME"] += "-broken"
runner = dbtRunner(manifest=dbtRunner().invoke(["parse", *QUIET]).result)
outcomes = {}
for table, column in execute(
    "select table_name, column_name from duckdb_columns() where schema_name = 'raw'"
):
    execute(f"alter table raw.{table} rename {column} to renamed")
    results = runner.invoke(["build", "--no-write-json", *QUIET]).result.results
    outcomes[f"raw.{table}.{column}"] = {
        result.node.name: [str(result.node.resource_type), str(result.status)] for result in results
    }
    execute(f"alter table raw.{table} rename renamed to {column}")
Path(report).write_text(json.dumps(outcomes))
