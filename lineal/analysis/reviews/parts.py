"""Splits a change into the parts that its affected owners must agree to."""

from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256

from lineal.analysis.owners import Directory
from lineal.model.diff import Diff
from lineal.model.impact import Affected, Unknown

UNOWNED = ""
"""The owner of what has none, and of what could not be assessed."""


@dataclass
class Share:
    assets: set[str] = field(default_factory=set)
    effects: set[str] = field(default_factory=set)
    causes: set[str | None] = field(default_factory=set)
    """None stands for every edit."""


def shares_of(diff: Diff) -> dict[str, Share]:
    shares: dict[str, Share] = defaultdict(Share)
    reached: list[Affected | Unknown] = [*diff.affected, *diff.unknown]
    for each in reached:
        effect = (each.effect, sorted(each.columns)) if isinstance(each, Affected) else "unknown"
        for owner in each.owners or [UNOWNED]:
            shares[owner].assets.add(each.name)
            shares[owner].effects.add(repr((each.name, effect)))
            shares[owner].causes.update(each.causes or [None])
    if diff.truncated or diff.notes:
        shares[UNOWNED].effects.update(diff.notes)
        shares[UNOWNED].causes.add(None)
    return dict(shares)


def digests_of(diff: Diff) -> dict[str, str]:
    """For each owner, a digest of the edits that reach their assets and of what those do there."""
    edits: dict[str | None, list[str]] = defaultdict(list)
    for edit in diff.changes:
        text = repr((edit.dataset, edit.column, edit.kind, edit.digest or (edit.before, edit.after)))
        edits[edit.cause].append(text)
        edits[None].append(text)
    digests = {}
    for owner, share in shares_of(diff).items():
        causes = share.causes if share.causes <= edits.keys() else {None}
        reaching = {text for cause in causes for text in edits[cause]}
        digests[owner] = sha256(repr((sorted(reaching), sorted(share.effects))).encode()).hexdigest()
    return digests


@dataclass(frozen=True)
class Signer:
    """A logged-in user, or an approver on the code host."""

    user: str | None = None
    email: str | None = None
    handle: str | None = None

    def owners_among(self, owners: set[str], people: Directory, author: str | None) -> set[str]:
        """The owners that this person speaks for. What nobody owns needs someone other than the author."""
        own = {owner for owner in owners - {UNOWNED} if people.is_member(owner, **vars(self))}
        # Anyone with an account can approve a public pull request.
        is_insider = self.user or own or self._is_declared(people)
        if UNOWNED in owners and is_insider and not self._is(author, people):
            own.add(UNOWNED)
        return own

    def _is_declared(self, people: Directory) -> bool:
        return any(each.email or each.user or each.name for each in people.people_of(f"@{self.handle}"))

    def _is(self, author: str | None, people: Directory) -> bool:
        if not author:
            return False
        handle = author.lstrip("@").lower()
        return handle == (self.user or "").lower() or people.is_member(f"@{handle}", **vars(self))
