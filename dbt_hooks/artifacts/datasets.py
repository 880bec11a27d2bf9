"""Reports each table, file and exposure: its description, its columns, and what the run did to it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from dbt_hooks.artifacts.descriptions import Describer, merged
from dbt_hooks.artifacts.files import Json
from dbt_hooks.artifacts.folder import Artifacts
from dbt_hooks.artifacts.jobs import invocation_key, run_key
from dbt_hooks.artifacts.lineage import LineageReader, exposure_asset
from dbt_hooks.artifacts.project import is_foreign
from lineal.model.observation import DatasetRef, DatasetReport


def dataset_reports(
    artifacts: Artifacts, lineage: LineageReader, describer: Describer
) -> Iterator[DatasetReport]:
    nodes = artifacts.project.nodes
    # A table can be both built and declared as a source. The node that builds it speaks first.
    nodes_of: dict[DatasetRef, list[Json]] = {}
    for key in sorted(lineage.datasets, key=lambda key: (key.startswith("source."), key)):
        nodes_of.setdefault(lineage.datasets[key], []).append(nodes[key])
    for ref, its_nodes in nodes_of.items():
        report = DatasetReport(ref)
        if described := [describer.describe(node) for node in its_nodes if not is_foreign(node)]:
            report.description = description = reduce(merged, described)
            # A table has at least a schema and a name.
            if len(ref.parts) == 1:
                description.type = "file"
            for kind, by_product in lineage.by_products(its_nodes[0]).items():
                yield DatasetReport(by_product, description=replace(description, type=kind))
        _add_results(report, artifacts, its_nodes)
        yield from _with_columns(report, artifacts, its_nodes)
    for key in artifacts.project.order:
        if nodes[key]["resource_type"] == "exposure":
            yield DatasetReport(exposure_asset(nodes[key]), description=describer.describe(nodes[key]))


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
    found = (catalog.columns.get(node["unique_id"]) for node in nodes) if catalog else ()
    if catalog and (columns := next(filter(None, found), None)):
        if not invocation:
            report.columns, report.at = columns, catalog.at
        elif catalog.at == invocation.ended_at:
            report.columns = columns
        else:
            # A catalog from before the run says nothing of what the run did.
            run = report.run if catalog.at >= invocation.started_at else None
            yield DatasetReport(report.ref, columns, at=catalog.at, run=run)
    yield report
