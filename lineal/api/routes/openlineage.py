"""OpenLineage's HTTP API."""

from typing import Any

from fastapi import APIRouter, Depends

from lineal.api.dependencies import StoreDep, allowed
from lineal.api.receiving import BodyDep, storing_at_once
from lineal.errors import InputError
from lineal.ingest.events import ingest_events
from lineal.ingest.inbox import leave_events
from lineal.questions.registry import Name
from lineal.sources.openlineage.events import Checked, check_event, parse_body

MAX_BATCH_EVENTS = 100_000

router = APIRouter(dependencies=[Depends(allowed("ingest"))])


@router.post("/lineage")
def post_event(body: BodyDep, store: StoreDep, env: Name | None = None) -> None:
    """Accept one OpenLineage event, which may be gzipped."""
    given = parse_body(body)
    if isinstance(given, list):
        raise InputError("This takes one event. Send an array to /lineage/batch.")
    leave_events(store, [check_event(given)], env)


@router.post("/lineage/batch")
def post_events(
    body: BodyDep, store: StoreDep, env: Name | None = None, wait: bool = False
) -> dict[str, Any]:
    """Accept an array of OpenLineage events, and list the bad ones. With `wait`, store before answering."""
    given = parse_body(body)
    if not isinstance(given, list) or len(given) > MAX_BATCH_EVENTS:
        raise InputError(f"The body must be an array of at most {MAX_BATCH_EVENTS:,} events.")
    checked = Checked()
    for index, each in enumerate(given):
        checked.add(str(index), each)
    if wait:
        with storing_at_once():
            ingest_events(store, checked.events, env or store.settings.env)
    elif checked.events:
        leave_events(store, checked.events, env)
    good, bad = len(checked.events), len(checked.faults)
    return {
        "status": "partial_success" if bad else "success",
        "summary": {
            "received": good + bad,
            "successful": good,
            "failed": bad,
            "retriable": 0,
            "non_retriable": bad,
        },
        "failed_events": [
            {"index": int(index), "reason": reason, "retriable": False} for index, reason in checked.faults
        ],
    }
