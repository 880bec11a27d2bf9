"""Questions about what columns mean."""

from typing import Annotated

from annotated_types import Interval

from lineal.analysis import finding
from lineal.analysis.dictionary.conflicts import conflicts
from lineal.analysis.dictionary.entries import dictionary
from lineal.analysis.lens import Lens
from lineal.model.dictionary import Conflicts, Dictionary
from lineal.questions.registry import Name, question


@question("/dictionary")
def get_dictionary(
    lens: Lens,
    name: Name | None = None,
    q: Name = "",
    limit: Annotated[int, Interval(ge=1, le=100_000)] = 2000,
) -> Dictionary:
    """The entries of the dataset or column `name`, or of all, that have each word of `q`."""
    return dictionary(lens, finding.find(lens, name) if name else None, q, limit)


@question("/dictionary/conflicts")
def get_conflicts(lens: Lens, column: Name | None = None) -> Conflicts:
    """Columns that share a name but not an origin, and those whose sources' types disagree."""
    return conflicts(lens, column)
