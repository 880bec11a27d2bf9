"""Questions about the keys between tables."""

from lineal.analysis import finding
from lineal.analysis.lens import Lens
from lineal.analysis.relationships import relationships
from lineal.model.relationships import Relationships
from lineal.questions.registry import Hops, Name, question


@question("/relationships")
def get_relationships(
    lens: Lens, name: Name | None = None, id: Name | None = None, depth: Hops = 1
) -> Relationships:
    """All foreign keys, or those within `depth` steps of the dataset with this `name` or `id`."""
    place = finding.find_by_id(lens, id) if id else finding.find(lens, name) if name else None
    return relationships(lens, place.dataset_id if place else None, depth)
