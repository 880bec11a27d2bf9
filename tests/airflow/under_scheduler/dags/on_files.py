import os
from datetime import datetime

from airflow.providers.common.io.operators.file_transfer import FileTransferOperator
from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.duckdb.hooks.duckdb import DuckDBHook
from airflow.providers.duckdb.operators.duckdb import DuckDBExecuteQueryOperator
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.sdk import DAG, Asset, AssetAlias, BaseOperator, ObjectStoragePath, task

DATA = os.environ["DATA"]


class SelfDescribing(BaseOperator):
    def execute(self, context):
        pass

    def get_openlineage_facets_on_complete(self, task_instance):
        from airflow.providers.openlineage.extractors import OperatorLineage
        from openlineage.client.event_v2 import Dataset
        from openlineage.client.facet_v2 import column_lineage_dataset as lineage
        from openlineage.client.facet_v2 import schema_dataset as schema

        source = lineage.InputField("bigquery", "acme.raw.clicks", "url")
        facets = {
            "schema": schema.SchemaDatasetFacet([schema.SchemaDatasetFacetFields("page", "STRING")]),
            "columnLineage": lineage.ColumnLineageDatasetFacet({"page": lineage.Fields([source])}),
        }
        return OperatorLineage(
            inputs=[Dataset("bigquery", "acme.raw.clicks")],
            outputs=[Dataset("bigquery", "acme.web.pages", facets=facets)],
        )


with DAG("on_files", schedule="@yearly", start_date=datetime(2999, 1, 1)):
    load = GenericTransfer(
        task_id="load",
        source_conn_id="notes",
        destination_conn_id="warehouse",
        sql="select id, body from notes",
        destination_table="raw_notes",
    )
    build = DuckDBExecuteQueryOperator(
        task_id="build",
        conn_id="warehouse",
        sql="create or replace table note_sizes as select *, length(text) as size from raw_notes",
    )

    @task
    def from_another_folder():
        os.chdir(DATA)
        hook = DuckDBHook(database="store.duckdb")
        still_open = hook.get_conn()
        hook.run("create or replace view long_notes as select * from note_sizes where size > 3")
        os.chdir("/")
        KEPT.append(still_open)

    KEPT = []
    load >> build >> from_another_folder()

    SQLExecuteQueryOperator(
        task_id="in_sqlite", conn_id="notes", sql="insert into shouted select id, upper(body) from notes"
    )

    @task
    def export():
        rows = SqliteHook("notes").get_records("select body from notes")
        ObjectStoragePath(f"file://{DATA}/données.txt").write_text(str(rows))
        return "large enough to be kept in object storage" * 100

    export() >> FileTransferOperator(
        task_id="publish", src=f"file://{DATA}/données.txt", dst=f"file://{DATA}/public.txt", overwrite=True
    )

    @task(inlets=[Asset("s3://lake/events")], outlets=[Asset("churn_model"), AssetAlias("reports")])
    def declared(outlet_events):
        outlet_events[AssetAlias("reports")].add(Asset("s3://lake/report.pdf"))

    declared()
    SelfDescribing(task_id="self_describing")
