"""Questions about whether a table may be published."""

from lineal.analysis.finding import find
from lineal.analysis.guard import Guard
from lineal.analysis.lens import Lens
from lineal.errors import AmbiguousNameError, NotFoundError
from lineal.model.guard import Expectation, LiveSchema, SchemaCheck
from lineal.questions.registry import READERS, Name, action, question


@question("/expectation")
def get_expectation(lens: Lens, name: Name) -> Expectation:
    """The columns that a dataset has to have, and who says so."""
    return Guard(lens, find(lens, name, datasets_only=True).id).expectation()


@question("/check")
def get_check(lens: Lens, name: Name) -> SchemaCheck:
    """Whether a dataset's latest stored schema is what is expected of it."""
    return Guard(lens, find(lens, name, datasets_only=True).id).check(None)


@action("/check", roles=READERS, writes=False)
def check_schema(lens: Lens, name: Name, live: LiveSchema) -> SchemaCheck:
    """Whether the given schema is what is expected of a dataset. Nothing is stored."""
    try:
        place = find(lens, name, datasets_only=True)
    except AmbiguousNameError as ambiguity:
        try:
            place = find(lens, f"{live.instance}/{name}", datasets_only=True)
        except NotFoundError:
            raise ambiguity from None
    return Guard(lens, place.id).check(live)
