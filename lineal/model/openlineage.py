"""The graph as OpenLineage events."""

from typing import Any

from lineal.model.results import Result


class ExportedEvents(Result):
    events: list[dict[str, Any]]
