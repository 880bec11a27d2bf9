"""Change requests and their acknowledgements."""

import difflib
import re
from itertools import islice
from typing import Annotated

from annotated_types import Interval

from lineal.analysis.lens import Lens
from lineal.analysis.owners import directory
from lineal.analysis.reviews.pushes import record_push
from lineal.analysis.reviews.record import id_for, load_record, load_records
from lineal.analysis.reviews.review import Review
from lineal.errors import NotFoundError
from lineal.model.review import ChangeRequest, ChangeSummary, Consent, Push, Verdict
from lineal.questions.registry import Name, action, question
from lineal.store.review_tables import change_requests

_PUBLIC_ID = re.compile("[0-7][0-9a-f]{15}")


@question("/changes")
def get_changes(
    lens: Lens,
    awaiting_me: bool = False,
    closed: bool = False,
    limit: Annotated[int, Interval(ge=1, le=1000)] = 100,
    offset: Annotated[int, Interval(ge=0, le=10**9)] = 0,
) -> list[ChangeSummary]:
    """The open change requests, or the closed ones, the latest first."""
    people = directory(lens)
    reviews = (Review(record, people) for record in load_records(lens, change_requests.c.closed == closed))
    summaries = (review.summary() for review in reviews if review.is_visible)
    return list(
        islice((each for each in summaries if each.awaits_me or not awaiting_me), offset, offset + limit)
    )


@question("/change")
def get_change(lens: Lens, key: Name) -> ChangeRequest:
    """One change request, by its key or its id, with its impact, its owners' parts and its history."""
    return _review(lens, key).detail()


@action("/changes", roles=("ci",))
def push_change(lens: Lens, push: Push) -> Verdict:
    """Open a change request, or bring it up to date."""
    ignored = record_push(lens, push)
    return Verdict(**vars(get_change(lens, push.key)), ignored_approvals=ignored)


@action("/change/acknowledge", roles=("user",))
def acknowledge_change(lens: Lens, key: Name, consent: Consent) -> ChangeRequest:
    """Agree to a change, as the logged-in user, for the owners that they speak for."""
    _review(lens, key).acknowledge(consent)
    return get_change(lens, key)


@action("/change/close", roles=("ci",))
def close_change(lens: Lens, key: Name) -> ChangeRequest:
    """Take a merged or abandoned change off the owners' lists. Its record stays, and a push reopens it."""
    request_id = int(_review(lens, key).summary().id, 16)
    lens.connection.execute(
        change_requests.update().where(change_requests.c.id == request_id).values(closed=True)
    )
    return get_change(lens, key)


def _review(lens: Lens, key: str) -> Review:
    record = load_record(lens, id_for(lens, key))
    if not record and _PUBLIC_ID.fullmatch(key):
        record = load_record(lens, int(key, 16))
    if record and (review := Review(record, directory(lens))).is_visible:
        return review
    near = difflib.get_close_matches(key, [each.key for each in get_changes(lens)])
    advice = f"Did you mean: {', '.join(near)}?" if near else "`lineal gate BASE HEAD` opens one."
    raise NotFoundError(f"No change request is called {key!r}. {advice}")
