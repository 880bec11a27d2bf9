"""The graph for other catalogs."""

from lineal.analysis.lens import Lens
from lineal.analysis.openlineage_export import export_events
from lineal.model.openlineage import ExportedEvents
from lineal.questions.registry import question


@question("/export/openlineage")
def get_openlineage(lens: Lens) -> ExportedEvents:
    """The current graph as OpenLineage events, with column lineage."""
    return export_events(lens)
