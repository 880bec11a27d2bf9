"""Questions about a DAG's datasets and their drift."""

from typing import Annotated

from annotated_types import Ge

from lineal.analysis import finding
from lineal.analysis.dag_graph import dag_ancestry, dag_graph, require_known_dag
from lineal.analysis.dataset_detail import dataset_detail
from lineal.analysis.drift import drift_events
from lineal.analysis.lens import Lens
from lineal.model.results import DagGraph, DatasetDetail, DriftEvent
from lineal.questions.registry import Hops, Name, question

Limit = Annotated[int, Ge(1)]


@question("/dags/{dag_id}/graph")
def get_dag_graph(lens: Lens, dag_id: Name, up: Hops | None = None, down: Hops | None = None) -> DagGraph:
    """The DAG's datasets, with what they come from and what they feed."""
    return dag_graph(lens, dag_id, up=up, down=down)


@question("/dags/{dag_id}/drift")
def get_dag_drift(lens: Lens, dag_id: Name, limit: Limit = 200) -> list[DriftEvent]:
    """Schema changes in the DAG's datasets and their ancestry, newest first."""
    return drift_events(lens, dag_ancestry(lens, dag_id), limit=limit)


@question("/drift")
def get_drift(
    lens: Lens, dag: Name | None = None, dataset: Name | None = None, limit: Limit = 200
) -> list[DriftEvent]:
    """Schema changes, newest first."""
    chosen = {finding.find(lens, dataset, datasets_only=True).id} if dataset else None
    if dag:
        require_known_dag(lens, dag)
        ancestry = dag_ancestry(lens, dag)
        chosen = ancestry if chosen is None else chosen & ancestry
    return drift_events(lens, chosen, limit=limit)


@question("/datasets/{dataset_id}")
def get_dataset(lens: Lens, dataset_id: Name) -> DatasetDetail:
    """A dataset's columns and their history, and the jobs that write and test it."""
    return dataset_detail(lens, finding.find_by_id(lens, dataset_id).dataset_id)
