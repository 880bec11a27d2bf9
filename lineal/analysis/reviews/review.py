"""A change request as one caller sees it, and what they may do with it."""

from functools import cached_property

from lineal.analysis.lens import moment
from lineal.analysis.owners import Directory
from lineal.analysis.reviews.parts import UNOWNED, Signer, shares_of
from lineal.analysis.reviews.record import Record
from lineal.analysis.reviews.visibility import visible_part, without_unreadable_code
from lineal.errors import ForbiddenError, LinealError
from lineal.model.diff import Diff
from lineal.model.review import Acknowledgement, ChangeRequest, ChangeSummary, Consent, Part, ReviewEvent
from lineal.store.ids import public_id


class OutdatedError(LinealError):
    """The caller acted on a state that has since changed."""

    http_status = 409


class Review:
    def __init__(self, record: Record, people: Directory) -> None:
        self._record = record
        self._people = people
        self._lens = record.lens
        self._sees_all = not record.lens.rights.hidden_dags
        caller = record.lens.rights.caller
        self._user = Signer(caller.name, caller.email) if caller and caller.role == "user" else None

    @property
    def is_visible(self) -> bool:
        return self._sees_all or bool(self._diff.changes or self._owners)

    def summary(self) -> ChangeSummary:
        record = self._record
        missing = record.parts.keys() - {each.owner for each in record.standing}
        return ChangeSummary(
            **{
                name: getattr(record.row, name)
                for name in ("key", "title", "url", "author", "revision", "closed")
            },
            id=public_id(record.row.id),
            head=record.revisions[-1].head,
            updated_at=moment(record.row.updated_at),
            passed=not missing,
            missing=[owner or None for owner in sorted(missing & self._owners)],
            awaits_me=bool(missing & self._signable),
            restricted=not self._sees_all and _size(self._diff) < _size(record.diff),
        )

    def detail(self) -> ChangeRequest:
        shares = shares_of(self._diff)
        return ChangeRequest(
            **vars(self.summary()),
            diff=without_unreadable_code(self._lens, self._diff),
            parts=[self._part(owner, shares[owner].assets) for owner in sorted(self._owners)],
            history=self._history(),
        )

    def acknowledge(self, consent: Consent) -> None:
        """As the logged-in user, for every owner that they speak for."""
        record, key = self._record, self._record.row.key
        if not self._user or not self._user.user:
            raise ForbiddenError(
                "Only a logged-in Airflow user can acknowledge. Set LINEAL_URL to Airflow's address and "
                "LINEAL_TOKEN to your own Airflow token, or approve the pull request."
            )
        if record.row.closed:
            raise OutdatedError(f"{key} is closed, and needs no acknowledgement.")
        if not self._signable:
            raise ForbiddenError(
                f"{self._user.user} speaks for no owner that {key} affects, or may not read all of their "
                "affected assets. Ask to be added to the team's declaration, or to its DAGs."
            )
        is_known = consent.revision <= record.row.revision
        if not (is_known and all(record.holds(owner, consent.revision) for owner in self._signable)):
            raise OutdatedError(
                f"Your part of {key} is not what it was in revision {consent.revision}. "
                f"Read revision {record.row.revision}, then acknowledge that."
            )
        record.sign({(owner, self._user.user) for owner in self._signable}, "airflow", consent.note)

    @cached_property
    def _diff(self) -> Diff:
        return visible_part(self._lens, self._record.diff)

    @cached_property
    def _owners(self) -> set[str]:
        return set(self._record.parts if self._sees_all else shares_of(self._diff))

    @cached_property
    def _signable(self) -> set[str]:
        if not self._user or self._record.row.closed:
            return set()
        owners = self._user.owners_among(self._owners, self._people, self._record.row.author)
        if self._sees_all:
            return owners
        # Nobody agrees to what they were not shown.
        whole, shown = shares_of(self._record.diff), shares_of(self._diff)
        return {owner for owner in owners if shown[owner].assets == whole[owner].assets}

    def _part(self, owner: str, assets: set[str]) -> Part:
        given = [
            Acknowledgement(person=each.person, via=each.via, at=moment(each.at), note=each.note)
            for each in self._record.standing
            if each.owner == owner
        ]
        people = self._people.people_of(owner) if owner != UNOWNED else []
        return Part(
            owner=owner or None,
            assets=sorted(assets),
            people=[
                f"@{each.handle.lstrip('@')}" if each.handle else each.user or each.email or each.name or ""
                for each in people
            ],
            acknowledgements=given,
            awaits_me=not given and owner in self._signable,
        )

    def _history(self) -> list[ReviewEvent]:
        revisions = self._record.revisions
        events = [
            ReviewEvent(at=moment(each.at), kind="pushed", revision=each.number, head=each.head)
            for each in revisions
        ]
        for each in self._record.signed:
            if not self._sees_all and each.owner not in self._owners:
                continue
            given = ReviewEvent(
                at=moment(each.at),
                kind="approved" if each.via == "approval" else "acknowledged",
                revision=each.revision,
                owner=each.owner or None,
                person=each.person,
            )
            events.append(given.model_copy(update={"note": each.note}))
            part = revisions[each.revision - 1].parts[each.owner]
            altering = (later for later in revisions[each.revision :] if later.parts.get(each.owner) != part)
            if each.withdrawn_at:
                events.append(given.model_copy(update={"kind": "withdrawn", "at": moment(each.withdrawn_at)}))
            elif voiding := next(altering, None):
                ending = {"kind": "voided", "at": moment(voiding.at), "revision": voiding.number}
                events.append(given.model_copy(update=ending))
        return sorted(events, key=lambda event: event.at)


def _size(diff: Diff) -> int:
    return len(diff.changes) + len(diff.affected) + len(diff.unknown)
