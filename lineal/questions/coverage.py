"""Questions about how complete the lineage is."""

from lineal.analysis.coverage import coverage
from lineal.analysis.lens import Lens
from lineal.model.coverage import Coverage
from lineal.questions.registry import READERS, Name, action, question


@question("/coverage")
def get_coverage(lens: Lens, dag: Name | None = None, owner: Name | None = None) -> Coverage:
    """The share of assets with lineage and an owner, and all that is missing."""
    return coverage(lens, dag=dag, owner=owner)


@action("/coverage", roles=READERS)
def record_coverage(lens: Lens, dag: Name | None = None, owner: Name | None = None) -> Coverage:
    """The same, and today's counts are kept for the trend."""
    return coverage(lens, dag=dag, owner=owner, record=True)
