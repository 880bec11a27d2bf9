"""Questions about what happens outside the pipelines."""

from lineal.analysis.lens import Lens
from lineal.analysis.untracked import untracked_steps
from lineal.model.times import parse_time
from lineal.model.untracked import UntrackedStep
from lineal.questions.registry import Name, question


@question("/untracked")
def get_untracked(lens: Lens, since: Name | None = None) -> list[UntrackedStep]:
    """Writes in the query history that no known pipeline made. `since` is a time, or an age like 7d."""
    return untracked_steps(lens, parse_time(since, end_of_day=False) if since else None)
