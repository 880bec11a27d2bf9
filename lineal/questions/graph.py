"""Questions about the graph itself."""

from typing import Annotated

from annotated_types import Interval

from lineal.analysis import finding
from lineal.analysis.assets import behind_asset
from lineal.analysis.export import export
from lineal.analysis.lens import Lens
from lineal.analysis.trace import Direction, name_places, trace
from lineal.analysis.walk import MAX_NODES
from lineal.errors import InputError
from lineal.model.results import Export, Node, Trace
from lineal.questions.registry import Hops, Name, question


@question("/trace")
def get_trace(
    lens: Lens,
    name: Name | None = None,
    id: Name | None = None,
    direction: Direction = "both",
    depth: Hops | None = None,
    indirect: bool = False,
    limit: Annotated[int, Interval(ge=1, le=MAX_NODES)] = 5000,
) -> Trace:
    """Where a dataset or column comes from and goes. Give its `name` or its `id`."""
    if not (name or id):
        raise InputError("Say what to trace, with `name` or `id`.")
    start = finding.find_by_id(lens, id) if id else finding.find(lens, name or "")
    return trace(lens, start, direction, depth=depth, indirect=indirect, limit=limit)


@question("/search")
def get_search(lens: Lens, q: Name = "") -> list[Node]:
    """Datasets whose name contains the text, then columns whose name starts with it."""
    return list(name_places(lens, dict.fromkeys(finding.search(lens, q), (0, "start"))).values())


@question("/asset")
def get_asset(lens: Lens, uri: Name) -> list[Node]:
    """The dataset that an Airflow asset's URI stands for, if lineage has met it."""
    return list(name_places(lens, dict.fromkeys(behind_asset(lens, uri), (0, "start"))).values())


@question("/export")
def get_export(lens: Lens) -> Export:
    """Every dataset, with its columns and their direct sources."""
    return export(lens)
