"""Questions about a DAG's datasets and their drift."""

from typing import Annotated

from annotated_types import Ge

from lineal.analysis import finding
from lineal.analysis.dag_graph import dag_ancestry, dag_graph, require_known_dag
from lineal.analysis.dataset_detail import dataset_detail
from lineal.analysis.drift import drift_events
from lineal.analysis.lens import Lens
from lineal.analysis.marked_graph import Reach, marked_graph
from lineal.model.results import DagGraph, DatasetDetail, DriftEvent, Graph
from lineal.questions.registry import Hops, Name, question

Limit = Annotated[int, Ge(1)]


@question("/dags/{dag_id}/graph")
def get_dag_graph(
    lens: Lens,
    dag_id: Name,
    task: Name | None = None,
    up: Hops | None = None,
    down: Hops | None = None,
    nearest: Limit | None = None,
) -> DagGraph:
    """The datasets of the DAG, or of one `task`, with what they come from and what they feed.

    A side without `up` or `down` is whole, or has the hops that add at most `nearest` datasets.
    """
    return dag_graph(lens, dag_id, task, Reach(up, down, nearest))


@question("/datasets/{dataset_id}/graph")
def get_dataset_graph(
    lens: Lens,
    dataset_id: Name,
    up: Hops | None = None,
    down: Hops | None = None,
    nearest: Limit | None = None,
) -> Graph:
    """What the dataset comes from and what it feeds, reaching as far as a DAG's graph does."""
    return marked_graph(lens, [finding.find_by_id(lens, dataset_id).dataset_id], Reach(up, down, nearest))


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
