"""Shows the tool that a source's description names as its `loader` as the way into that table."""

from collections import defaultdict
from dataclasses import replace

from lineal.model import identity
from lineal.model.observation import Code, DatasetReport, Description, JobReport, Lineage, Observation
from lineal.model.reasons import SOURCE
from lineal.store.ids import id_of

_SEEN_DIRECTLY = ("", "airflow", "dbt")


def with_loaders(observation: Observation) -> Observation:
    """The observation with an asset and a job for each loader. Only a whole listing can retire them."""
    if observation.scope.members is None:
        return observation
    loaded: dict[str, list[DatasetReport]] = defaultdict(list)
    for report in observation.datasets:
        loader = report.description.properties.get("loader", "").strip() if report.description else ""
        if loader.lower() not in _SEEN_DIRECTLY:
            loaded[loader].append(report)
    jobs, assets = [], []
    for name, reports in loaded.items():
        tool, tables = identity.asset(name), [report.ref for report in reports]
        owners = sorted({owner for each in reports if each.description for owner in each.description.owners})
        lineage = Lineage("complete", inputs=[tool], outputs=tables, reason=SOURCE)
        code = Code(str(id_of(*sorted(map(repr, tables)))), "declaration")
        jobs.append(JobReport(f"loader:{name}", name, "loader", code=code, lineage=lineage))
        assets.append(DatasetReport(tool, description=Description("loader", owners=owners)))
    scope = replace(observation.scope, members=[*observation.scope.members, *(job.key for job in jobs)])
    return replace(
        observation, scope=scope, jobs=observation.jobs + jobs, datasets=observation.datasets + assets
    )
