"""Questions about a change that is yet to be made."""

from lineal.analysis import finding
from lineal.analysis.impact import ProposedChange, assess
from lineal.analysis.lens import Lens
from lineal.analysis.trace import name_places
from lineal.errors import InputError
from lineal.model.impact import AssessedChange, ChangeKind
from lineal.questions.registry import Name, question


@question("/impact")
def get_impact(
    lens: Lens, name: Name | None = None, id: Name | None = None, change: ChangeKind = "drop"
) -> AssessedChange:
    """What a change to a dataset or column would do downstream. Give its `name` or its `id`."""
    if not (name or id):
        raise InputError("Say what would change, with `name` or `id`.")
    place = finding.find_by_id(lens, id) if id else finding.find(lens, name or "")
    full_name = name_places(lens, {place: (0, "start")})[place].name
    impact = assess(lens, [ProposedChange(place, change, full_name)])
    return AssessedChange(name=full_name, change=change, **vars(impact))
