"""Assembles the observation of a dbt project on one target."""

from collections.abc import Iterator

from dbt_hooks.artifacts.descriptions import Describer, merged
from dbt_hooks.artifacts.files import Json, blaming
from dbt_hooks.artifacts.folder import Artifacts
from dbt_hooks.artifacts.jobs import JobReader, invocation_key, run_key
from dbt_hooks.artifacts.lineage import LineageReader, exposure_asset
from dbt_hooks.artifacts.project import is_foreign
from dbt_hooks.artifacts.warehouse import Warehouse
from dbt_hooks.launch import Launch
from lineal.model import identity
from lineal.model.observation import DatasetRef, DatasetReport, Observation, Scope


def observe(artifacts: Artifacts, warehouse: Warehouse, launch: Launch) -> Observation:
    project, invocation = artifacts.project, artifacts.invocation
    with blaming(project.manifest.path):
        lineage = LineageReader(artifacts, warehouse)
        describer = Describer(project, artifacts.variable_values)
        jobs = list(JobReader(artifacts, lineage, describer, launch).jobs())
        datasets = [*_relation_reports(artifacts, lineage.datasets, describer)]
        for node in project.nodes.values():
            if node["resource_type"] == "exposure":
                datasets.append(DatasetReport(exposure_asset(node), description=describer.describe(node)))
        scope = Scope(
            key=f"dbt:{project.name}@{warehouse.instance}/{project.database or ''}.{project.schema or ''}",
            name=project.name,
            family=project.name,
            target=artifacts.target_name,
            members=sorted({invocation_key(project.name), *(job.key for job in jobs)}),
        )
    at = invocation.ended_at if invocation else project.manifest.generated_at
    return Observation("dbt", at, scope, jobs, datasets)


def _relation_reports(
    artifacts: Artifacts, datasets: dict[str, DatasetRef], describer: Describer
) -> Iterator[DatasetReport]:
    # A table can be both built and declared as a source. The node that builds it speaks first.
    nodes_of: dict[DatasetRef, list[Json]] = {}
    for key in sorted(datasets, key=lambda key: (key.startswith("source."), key)):
        nodes_of.setdefault(datasets[key], []).append(artifacts.project.nodes[key])
    for ref, nodes in nodes_of.items():
        report = DatasetReport(ref)
        for node in nodes:
            if not is_foreign(node):
                description = describer.describe(node)
                report.description = (
                    merged(report.description, description) if report.description else description
                )
        if report.description and not identity.dialect_of(ref.instance) and len(ref.parts) == 1:
            report.description.type = "file"
        _add_results(report, artifacts, nodes)
        yield from _with_columns(report, artifacts, nodes)


def _add_results(report: DatasetReport, artifacts: Artifacts, nodes: list[Json]) -> None:
    if not (invocation := artifacts.invocation):
        return
    report.run = run_key(invocation, invocation_key(artifacts.project.name))
    for node in nodes:
        result = invocation.results.get(node["unique_id"])
        if result and node["resource_type"] == "source":
            report.loaded_at = result.loaded_at
        elif result and result.wrote:
            report.run = run_key(invocation, node["unique_id"])
            if report.description and report.description.type != "view":
                report.rows_written = result.rows


def _with_columns(report: DatasetReport, artifacts: Artifacts, nodes: list[Json]) -> Iterator[DatasetReport]:
    catalog, invocation = artifacts.catalog, artifacts.invocation
    if catalog and (
        columns := next(filter(None, (catalog.columns.get(n["unique_id"]) for n in nodes)), None)
    ):
        if invocation and catalog.at == invocation.ended_at:
            report.columns = columns
        else:
            # A catalog from before the run says nothing of what the run did.
            run = report.run if invocation and catalog.at >= invocation.started_at else None
            yield DatasetReport(report.ref, columns, at=catalog.at, run=run)
    yield report
