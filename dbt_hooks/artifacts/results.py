"""What happened to each node, from run_results.json or sources.json."""

import re
from dataclasses import dataclass

from dbt_hooks.artifacts.files import Artifact, Json, seconds, text_in, written_by_dbt
from lineal.model.observation import Evidence, RunState

# `compile` and `docs generate` also write results, and call them successes though nothing was built.
RUNNING_COMMANDS = frozenset({"build", "run", "seed", "snapshot", "test", "retry", "freshness"})

_STATES: dict[str, RunState] = {
    "success": "success",
    "pass": "success",
    "warn": "warning",
    "fail": "failed",
    "error": "failed",
    "runtime error": "failed",
    "partial success": "failed",
}
_ERROR_KIND = re.compile(r"\s*((?:Compilation|Database|Dependency|Internal|Parsing|Runtime) Error)")


@dataclass
class Result:
    state: RunState
    evidence: Evidence
    started_at: float | None
    ended_at: float | None
    error: str | None = None
    sql: str | None = None
    failures: int | None = None
    rows: int | None = None
    response_code: str = ""
    """The verb that the database answered with, such as INSERT."""
    last_batch: str | None = None
    """When the last batch of a microbatch model starts."""
    loaded_at: float | None = None

    @property
    def executed(self) -> bool:
        return self.state != "skipped"

    @property
    def wrote(self) -> bool:
        return self.evidence != "intended"


@dataclass
class Invocation:
    """A dbt command that ran something in the database."""

    id: str
    command: str
    started_at: float
    ended_at: float
    full_refresh: bool
    points_to_latest_versions: bool
    results: dict[str, Result]
    failed: bool = False
    """dbt reported failure, which the results of an interrupted command do not show."""


def read_invocation(artifact: Artifact) -> Invocation | None:
    """The invocation that wrote the results, or None if it ran nothing."""
    with written_by_dbt(artifact.path):
        args = artifact.content.get("args") or {}
        is_freshness = artifact.kind == "sources"
        command = "freshness" if is_freshness else args.get("which") or args.get("command")
        read = _freshness_result if is_freshness else _node_result
        results = {entry["unique_id"]: read(entry) for entry in artifact.content["results"]}
        if command not in RUNNING_COMMANDS or all(key.startswith("operation.") for key in results):
            return None
        start = artifact.content["metadata"].get("invocation_started_at")
        elapsed = artifact.content.get("elapsed_time") or 0
        return Invocation(
            id=artifact.invocation_id,
            command=command,
            started_at=seconds(start) if start else artifact.generated_at - elapsed,
            ended_at=artifact.generated_at,
            full_refresh=bool(args.get("full_refresh")),
            points_to_latest_versions=bool(args.get("latest_version_pointer_enabled_by_default")),
            results=results,
        )


def _node_result(entry: Json) -> Result:
    status = entry["status"]
    result = Result(_STATES.get(status, "skipped"), "intended", *_times(entry))
    if status in ("success", "pass", "warn", "fail"):
        result.evidence = "complete"
    elif status == "partial success":
        result.evidence, result.error = "partial", "Some batches failed"
    elif result.state == "failed":
        kind = _ERROR_KIND.match(entry.get("message") or "")
        result.error = kind[1] if kind else "Error"
    response = entry.get("adapter_response") or {}
    batches = (entry.get("batch_results") or {}).get("successful") or []
    result.sql = text_in(entry, "compiled_code")
    result.failures = _count(entry.get("failures"))
    result.rows = _count(response.get("rows_affected"))
    result.response_code = text_in(response, "code") or ""
    result.last_batch = max((str(batch[0]) for batch in batches), default=None)
    return result


def _freshness_result(entry: Json) -> Result:
    status = entry["status"].lower()
    result = Result(_STATES.get(status, "skipped"), "complete", *_times(entry))
    if status == "runtime error":
        result.evidence, result.error = "intended", "Runtime Error"
    # dbt dates an empty table to the year 1.
    if (newest := entry.get("max_loaded_at")) and not newest.startswith("0001"):
        result.loaded_at = seconds(newest)
    return result


def _times(entry: Json) -> tuple[float | None, float | None]:
    steps = entry.get("timing") or []
    moments = [
        seconds(step[end]) for step in steps for end in ("started_at", "completed_at") if step.get(end)
    ]
    return min(moments, default=None), max(moments, default=None)


def _count(value: object) -> int | None:
    """Adapters give numbers, strings, and -1 for "does not apply"."""
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() else None
