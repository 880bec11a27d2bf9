"""Reports each node that does something as a job."""

from collections.abc import Iterator

from dbt_hooks.artifacts.code import CodeVersions
from dbt_hooks.artifacts.descriptions import Describer
from dbt_hooks.artifacts.files import Json, text_in
from dbt_hooks.artifacts.folder import Artifacts
from dbt_hooks.artifacts.keys import bare_name
from dbt_hooks.artifacts.lineage import LineageReader
from dbt_hooks.artifacts.project import BUILT_KINDS, is_foreign, is_relation, materialization
from dbt_hooks.artifacts.results import Invocation, Result
from dbt_hooks.launch import Launch
from lineal.model.observation import JobReport, Lineage, Run


def invocation_key(project_name: str) -> str:
    return f"invocation.{project_name}"


def run_key(invocation: Invocation, job_key: str) -> str:
    return f"{invocation.id}:{job_key}"


class JobReader:
    def __init__(
        self,
        artifacts: Artifacts,
        lineage: LineageReader,
        describer: Describer,
        versions: CodeVersions,
        launch: Launch,
    ) -> None:
        self._project = artifacts.project
        self._invocation = artifacts.invocation
        self._lineage = lineage
        self._describer = describer
        self._launch = launch
        self._versions = versions

    def jobs(self) -> Iterator[JobReport]:
        results = self._invocation.results if self._invocation else {}
        if self._invocation:
            yield self._invocation_job(self._invocation)
        for key in self._project.order:
            node, result = self._project.nodes[key], results.get(key)
            job = self._job(node, result)
            if not job:
                continue
            job.owners = self._describer.owners(node)
            # After a run, the code of a node that was not selected may not be what wrote its table.
            if result or not self._invocation or job.kind == "exposure":
                job.code = self._versions.code(node)
            if result and self._invocation and job.kind != "exposure":
                job.run = self._run(self._invocation, key, result)
            yield job

    def _job(self, node: Json, result: Result | None) -> JobReport | None:
        key, kind = node["unique_id"], node["resource_type"]
        job = JobReport(key, f"{node['package_name']}.{node['name']}", kind)
        if kind in BUILT_KINDS and is_relation(node) and not is_foreign(node):
            if node.get("version") is not None:
                job.name += f".v{node['version']}"
            job.operator, job.lineage = materialization(node), self._lineage.of_build(node, result)
        elif kind == "test":
            job.operator = text_in(node.get("test_metadata") or {}, "name") or "singular"
            job.lineage = self._lineage.of_test(node, result)
            job.subject = self._lineage.datasets.get(self._describer.keys.tested_node(node))
            if job.subject and node.get("column_name"):
                job.subject_column = bare_name(node["column_name"])
        elif kind == "unit_test":
            # It runs on fixtures, and reads no table.
            job.kind, job.operator, job.lineage = "test", "unit", Lineage("complete")
            job.subject = self._lineage.datasets.get(next(iter(self._project.parents(node)), ""))
        elif kind == "source" and (result or _has_freshness_rule(node)):
            job.kind, job.name = "freshness", f"{node['package_name']}.{node['source_name']}.{node['name']}"
            job.subject = self._lineage.datasets[key]
            job.lineage = Lineage("complete", inputs=[job.subject])
        elif kind == "exposure":
            job.lineage = self._lineage.of_exposure(node)
        else:
            return None
        return job

    def _invocation_job(self, invocation: Invocation) -> JobReport:
        states = {result.state for result in invocation.results.values()}
        whole = Result("success", "complete", invocation.started_at, invocation.ended_at)
        if invocation.failed or "failed" in states:
            whole.state = "failed"
        elif "warning" in states:
            whole.state = "warning"
        key = invocation_key(self._project.name)
        run = self._run(invocation, key, whole)
        return JobReport(key, f"dbt {self._project.name}", "invocation", f"dbt {invocation.command}", run=run)

    def _run(self, invocation: Invocation, key: str, result: Result) -> Run:
        return Run(
            key=run_key(invocation, key),
            state=result.state,
            name=invocation.id,
            started_at=result.started_at,
            ended_at=result.ended_at or invocation.ended_at,
            task=self._launch.task,
            commit=self._launch.commit,
            error=result.error,
            failures=result.failures if key.startswith("test.") else None,
            executed=result.executed,
        )


def _has_freshness_rule(source: Json) -> bool:
    rule = source.get("freshness") or {}
    return any((rule.get(limit) or {}).get("count") is not None for limit in ("warn_after", "error_after"))
