"""Assembles the observation of a dbt project on one target."""

from dbt_hooks.artifacts.code import CodeVersions
from dbt_hooks.artifacts.datasets import dataset_reports
from dbt_hooks.artifacts.descriptions import Describer
from dbt_hooks.artifacts.files import written_by_dbt
from dbt_hooks.artifacts.folder import Artifacts
from dbt_hooks.artifacts.jobs import JobReader, invocation_key
from dbt_hooks.artifacts.keys import Keys
from dbt_hooks.artifacts.lineage import LineageReader
from dbt_hooks.artifacts.macros import Macros
from dbt_hooks.artifacts.semantic_layer import SemanticLayer
from dbt_hooks.artifacts.warehouse import Warehouse
from dbt_hooks.launch import Launch
from lineal.model import identity
from lineal.model.observation import Observation, Scope


def observe(artifacts: Artifacts, warehouse: Warehouse, launch: Launch) -> Observation:
    project, invocation = artifacts.project, artifacts.invocation
    with written_by_dbt(project.manifest.path):
        macros = Macros(project)
        lineage = LineageReader(artifacts, warehouse, macros)
        describer = Describer(project, Keys(project, lineage.datasets), artifacts.variable_values)
        jobs = list(JobReader(artifacts, lineage, describer, CodeVersions(project, macros), launch).jobs())
        datasets = list(dataset_reports(artifacts, lineage, describer))
        for asset in SemanticLayer(project, warehouse, lineage, describer).assets():
            jobs.append(asset.job())
            datasets.append(asset.report())
        key, provisional_key = (
            f"dbt:{project.name}@{instance}/{project.database or ''}.{project.schema or ''}"
            for instance in (warehouse.instance, identity.provisional_instance(project.adapter))
        )
        scope = Scope(
            key=key,
            replaces=provisional_key if provisional_key != key else None,
            name=project.name,
            family=project.name,
            target=artifacts.target_name,
            members=sorted({invocation_key(project.name), *(job.key for job in jobs)}),
        )
    at = invocation.ended_at if invocation else project.manifest.generated_at
    return Observation("dbt", at, scope, jobs, datasets)
