"""What a change that is not merged yet would do."""

from lineal.analysis.lens import Lens
from lineal.model.diff import Diff, Proposal
from lineal.questions.registry import READERS, action


@action("/diff", roles=READERS, writes=False)
def post_diff(lens: Lens, proposal: Proposal) -> Diff:
    """Compare two states, or a state with the store, and assess a migration. Nothing is stored."""
    # The API server should not load the SQL parser for a question that few ask.
    from lineal.analysis.diff.review import review

    return review(lens, proposal).diff()
