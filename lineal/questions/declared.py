"""Questions about declarations."""

from lineal.analysis.lens import Lens
from lineal.analysis.loose_ends import find_loose_ends
from lineal.model.loose_ends import LooseEnd
from lineal.questions.registry import question


@question("/unlinked")
def get_unlinked(lens: Lens) -> list[LooseEnd]:
    """Declared NAMEs that now match nothing, several things or a dropped column, with near matches."""
    return find_loose_ends(lens)
