"""Routes that read the graph."""

from typing import Annotated

from fastapi import APIRouter, Query

from lineal.analysis import finding
from lineal.analysis.dag_graph import dag_ancestry, dag_graph
from lineal.analysis.dataset_detail import dataset_detail
from lineal.analysis.drift import drift_events
from lineal.analysis.trace import Direction, name_places, trace
from lineal.api.dependencies import STORABLE_TEXT, LensDep, ReadableDag
from lineal.errors import InputError
from lineal.model.results import DagGraph, DatasetDetail, DriftEvent, Node, Trace

router = APIRouter()

Hops = Annotated[int | None, Query(ge=0)]
EventLimit = Annotated[int, Query(ge=1, le=2000)]
Name = Annotated[str | None, Query(max_length=2000, pattern=STORABLE_TEXT)]


@router.get("/dags/{dag_id}/graph")
def get_dag_graph(dag_id: ReadableDag, lens: LensDep, up: Hops = None, down: Hops = None) -> DagGraph:
    """The DAG's datasets, with what they come from and what they feed."""
    return dag_graph(lens, dag_id, up=up, down=down)


@router.get("/dags/{dag_id}/drift")
def get_dag_drift(dag_id: ReadableDag, lens: LensDep, limit: EventLimit = 200) -> list[DriftEvent]:
    """Schema changes in the DAG's datasets and their ancestry, newest first."""
    return drift_events(lens, dag_ancestry(lens, dag_id), limit=limit)


@router.get("/drift")
def get_drift(lens: LensDep, dataset: Name = None, limit: EventLimit = 200) -> list[DriftEvent]:
    """Schema changes, newest first."""
    chosen = [finding.find(lens, dataset, datasets_only=True).id] if dataset else None
    return drift_events(lens, chosen, limit=limit)


@router.get("/datasets/{dataset_id}")
def get_dataset(dataset_id: str, lens: LensDep) -> DatasetDetail:
    return dataset_detail(lens, finding.find_by_id(lens, dataset_id).dataset_id)


@router.get("/trace")
def get_trace(
    lens: LensDep,
    name: Name = None,
    node_id: Annotated[str | None, Query(alias="id")] = None,
    direction: Direction = "both",
    depth: Hops = None,
    indirect: bool = False,
    limit: Annotated[int, Query(ge=1, le=50_000)] = 5000,
) -> Trace:
    """Where a dataset or column comes from and goes. Give its `name` or its `id`."""
    if not (name or node_id):
        raise InputError("Say what to trace, with `name` or `id`.")
    start = finding.find_by_id(lens, node_id) if node_id else finding.find(lens, name or "")
    return trace(lens, start, direction, depth=depth, indirect=indirect, limit=limit)


@router.get("/search")
def get_search(lens: LensDep, q: Name = None) -> list[Node]:
    return list(name_places(lens, dict.fromkeys(finding.search(lens, q or ""), (0, "start"))).values())
