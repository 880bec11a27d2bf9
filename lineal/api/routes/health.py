"""Says how the store and its ingest are doing."""

from typing import Annotated

from fastapi import APIRouter, Depends

from lineal.analysis.rights import Viewer
from lineal.analysis.vitals import health_of
from lineal.api.dependencies import StoreDep, allowed
from lineal.model.health import Health
from lineal.questions.registry import READERS

router = APIRouter()


@router.get("/health")
def health(viewer: Annotated[Viewer, Depends(allowed(*READERS))], store: StoreDep) -> Health:
    """Which store is in use, what waits for it, and what never arrived."""
    return health_of(store, viewer)
