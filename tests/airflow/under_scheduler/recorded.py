"""What Lineal has stored of an Airflow's runs."""

import json

from sqlalchemy import text

from lineal.analysis.export import export
from lineal.analysis.lens import Lens
from lineal.ingest.inbox import drain, quarantined
from lineal.settings import Settings
from lineal.store.database import Store


class Recorded:
    def __init__(self, airflow):
        self.settings = Settings(home=airflow.lineal_home, env="staging")

    def read(self, question):
        with Store(self.settings) as store:
            drain(store)
            assert quarantined(self.settings) == []
            with store.read() as connection:
                return question(connection)

    def query(self, sql, **values):
        return self.read(lambda connection: connection.execute(text(sql), values).all())

    def datasets(self):
        exported = self.read(lambda connection: export(Lens(connection, "staging")))
        return {dataset.name: dataset for dataset in exported.datasets}

    def sources(self, dataset):
        return {column.name: column.direct for column in self.datasets()[dataset].columns}

    def types(self, dataset):
        return {column.name: column.type for column in self.datasets()[dataset].columns}

    def job(self, name):
        (job,) = self.query("select * from jobs where name = :name", name=name)
        return job

    def tries(self, job):
        return self.query(
            "select * from runs where job_id = :id order by at, try_number", id=self.job(job).id
        )

    def code(self, job):
        (code,) = self.query(
            "select distinct codes.* from codes join runs on code_id = codes.id where job_id = :id",
            id=self.job(job).id,
        )
        return code

    def reports(self, job):
        """The evidence and the masked lineage of each report."""
        rows = self.query(
            "select evidence, lineage from sightings join readings on id = reading_id "
            "where sightings.job_id = :id order by at",
            id=self.job(job).id,
        )
        return [(evidence, json.loads(lineage)) for evidence, lineage in rows]

    def evidence(self, job):
        return [evidence for evidence, _ in self.reports(job)]

    def rows_written(self, dataset):
        rows = self.query(
            "select rows_written from measurements join datasets on id = dataset_id "
            "where name = :name and rows_written is not null order by at",
            name=dataset,
        )
        return [count for (count,) in rows]
