"""Adds up the events of one run, which each carry a part of it and arrive in any order."""

import re
from collections.abc import Iterable

from lineal.sources.openlineage.events import Event
from lineal.sources.openlineage_datasets import Json, facet

FINAL_TYPES = ("COMPLETE", "FAIL", "ABORT")
RunKey = tuple[str, str, str]
_STEP_TYPES = (("AIRFLOW", "QUERY"), ("DBT", "SQL"))
_MOST_STEPS = 2000
_BUILDS_A_MODEL = re.compile(r"\bcreate\s[^;()]{1,500}?\sas\s*(?=\(|select\b|with\b)", re.I)


def job_type(event: Event) -> tuple[str, str]:
    """The integration, and its word for the kind of job."""
    given = facet(event["job"], "jobType")
    return (given.get("integration") or "").upper(), (given.get("jobType") or "").upper()


def run_key(event: Json) -> RunKey | None:
    """Also takes a `parent` facet. People who write events by hand give many jobs the same run id."""
    run_id, job = (event.get("run") or {}).get("runId"), event.get("job")
    if not (run_id and job):
        return None
    # Spark may learn the rest of a job's name while it runs.
    is_spark = facet(job, "jobType").get("jobType") in ("SQL_JOB", "RDD_JOB")
    return job.get("namespace") or "", job["name"].partition(".")[0] if is_spark else job["name"], run_id


def parent_of(event: Event) -> Json:
    return facet(event.get("run") or {}, "parent")


def as_piece(event: Event) -> Event | None:
    """The event as part of a run. A query that a task or a model reports as a job is part of its parent."""
    piece = event | {"startedAt": event["eventTime"]} if event.get("eventType") == "START" else event
    if job_type(event) not in _STEP_TYPES or not run_key(parent := parent_of(event)):
        return piece
    if event.get("eventType") != "COMPLETE":
        return None
    query = facet(event["job"], "sql").get("query") or ""
    if job_type(event)[0] == "DBT":
        # The rest is the materialisation's shuffling of temporary tables.
        built = _BUILDS_A_MODEL.search(query) if parent["job"]["name"].startswith("model.") else None
        if not built:
            return None
        query = query[built.end() :]
    steps = {str(run_key(event)): [event["eventTime"], query]} if query else {}
    return event | dict(parent) | {"eventType": None, "steps": steps, "awaitsParent": True}


def merged(known: Event | None, new: Event) -> Event:
    """Of two that give the same facet, an ending wins, then the later."""
    if known is None:
        return new
    weaker, stronger = sorted((known, new), key=_weight)
    starts = [each["startedAt"] for each in (known, new) if each.get("startedAt") is not None]
    steps = known.get("steps", {}) | new.get("steps", {})
    return stronger | {
        "startedAt": min(starts, default=None),
        "steps": dict(sorted(steps.items(), key=lambda step: step[1])[:_MOST_STEPS]),
        **{part: overlaid(weaker[part], stronger[part]) for part in ("run", "job")},
        **{side: _datasets(each.get(side) for each in (weaker, stronger)) for side in ("inputs", "outputs")},
    }


def overlaid(earlier: Json, later: Json) -> Event:
    """A run, job or dataset, with the facets that its later mention leaves out."""
    facets = {
        group: {
            name: content
            for each in (earlier, later)
            for name, content in (each.get(group) or {}).items()
            if content is not None
        }
        for group in ("facets", "outputFacets")
        if earlier.get(group)
    }
    return {**later, **facets}


def _weight(event: Event) -> tuple[bool, bool, float]:
    return not event.get("awaitsParent"), event.get("eventType") in FINAL_TYPES, event["eventTime"]


def _datasets(mentions: Iterable[list[Json] | None]) -> list[Json]:
    named: dict[tuple[str, str], Json] = {}
    for dataset in (dataset for mention in mentions for dataset in mention or ()):
        key = dataset["namespace"], dataset["name"]
        named[key] = overlaid(named[key], dataset) if key in named else dataset
    return [named[key] for key in sorted(named)]
