"""Questions about what went wrong, and when."""

import time

from lineal.analysis import finding
from lineal.analysis.graph_changes import graph_changes
from lineal.analysis.incidents.report import incident
from lineal.analysis.incidents.signals import signals
from lineal.analysis.lens import Lens, moment
from lineal.analysis.walk import Place
from lineal.errors import InputError
from lineal.model.graph_changes import GraphChanges
from lineal.model.incident import Incident
from lineal.model.signals import Signals
from lineal.model.times import parse_time
from lineal.questions.registry import Name, question


@question("/incident")
def get_incident(
    lens: Lens, name: Name | None = None, id: Name | None = None, since: Name = "3d"
) -> Incident:
    """The likely causes of a wrong dataset or column, and whom to tell. Give its `name` or its `id`."""
    return incident(lens, _place(lens, name, id), _start(lens, since))


@question("/signals")
def get_signals(lens: Lens, name: Name | None = None, id: Name | None = None, since: Name = "4w") -> Signals:
    """A dataset's rows, freshness, durations, tests and profiles over time. Give its `name` or its `id`."""
    return signals(lens, _place(lens, name, id), _start(lens, since))


@question("/graph-changes")
def get_graph_changes(lens: Lens, since: Name = "7d", name: Name | None = None) -> GraphChanges:
    """How the graph differs between `since` and now, or `as_of`. A `name` keeps to a dataset's lineage."""
    return graph_changes(lens, _start(lens, since), name)


def _place(lens: Lens, name: str | None, public_id: str | None) -> Place:
    if not (name or public_id):
        raise InputError("Say which dataset or column, with `name` or `id`.")
    return finding.find_by_id(lens, public_id) if public_id else finding.find(lens, name or "")


def _start(lens: Lens, since: str) -> float:
    """An age counts back from the moment that is asked about."""
    start = parse_time(since, end_of_day=False)
    if since.strip().lower().endswith(("m", "h", "d", "w")):
        start = round(start - time.time() + lens.now, 1)
    if start >= lens.now:
        raise InputError(
            f"{since!r} is not before {moment(lens.now):%Y-%m-%d %H:%M} UTC. Give an earlier start."
        )
    return start
