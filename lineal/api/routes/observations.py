"""Receives Lineal's own observations from other hosts."""

from fastapi import APIRouter, Depends

from lineal.api.dependencies import StoreDep, allowed
from lineal.api.receiving import BodyDep, accept
from lineal.ingest.parsing import parse_observation

router = APIRouter(dependencies=[Depends(allowed("ingest"))])


@router.post("/observations", status_code=202)
def post_observation(body: BodyDep, store: StoreDep) -> None:
    """Accept one observation, as JSON, which may be gzipped."""
    accept(store, parse_observation(body))
