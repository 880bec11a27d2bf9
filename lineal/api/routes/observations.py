"""Receives Lineal's own observations from other hosts."""

from typing import Annotated

from fastapi import APIRouter, Depends

from lineal.api.clocks import senders_lag
from lineal.api.dependencies import StoreDep, allowed
from lineal.api.receiving import BodyDep, accept, storing_at_once
from lineal.ingest.apart import ingest_content
from lineal.ingest.intake import IngestSummary

router = APIRouter(dependencies=[Depends(allowed("ingest"))])


@router.post("/observations", status_code=202)
def post_observation(body: BodyDep, store: StoreDep, lag: Annotated[float, Depends(senders_lag)]) -> None:
    """Accept one observation as JSON, perhaps gzipped. A `sent_at` far from now gets 412 and the time."""
    accept(store, body, lag)


@router.post("/observations/now")
def store_observation(body: BodyDep, store: StoreDep) -> IngestSummary:
    """Store one observation before answering. A provisional instance becomes the only one that fits."""
    with storing_at_once():
        return ingest_content(store, body, is_upload=True)
