"""Takes what CI reports of a pull request: its impact and its approvals."""

import json
import time

from lineal.analysis.facts import describe
from lineal.analysis.lens import Lens
from lineal.analysis.owners import Ownership, directory
from lineal.analysis.reviews.parts import Signer, digests_of
from lineal.analysis.reviews.record import PartState, Record, id_for, load_record
from lineal.analysis.reviews.visibility import datasets_named
from lineal.model.diff import Diff
from lineal.model.impact import Affected, Unknown
from lineal.model.review import Approval, Push
from lineal.store import bulk
from lineal.store.ids import public_id, to_json
from lineal.store.review_tables import acknowledgements, change_requests, change_revisions


def record_push(lens: Lens, push: Push) -> dict[str, str]:
    """Return the handles whose approval counts for nothing, each with the reason."""
    request_id = id_for(lens, push.key)
    earlier = load_record(lens, request_id)
    before = earlier.row._asdict() if earlier else {}
    _add_present_owners(lens, push.diff)
    revision = _record_revision(lens, request_id, earlier, push)
    # A code host goes on listing an approval after later pushes.
    first_seen = json.loads(before.get("approvers", "{}"))
    handles = [_handle(each) for each in push.approvals if not each.commit]
    row = {
        **before,
        **push.model_dump(include={"key", "title", "url", "author"}, exclude_none=True),
        "id": request_id,
        "environment": lens.environment,
        "revision": revision,
        "updated_at": time.time(),
        "closed": False,
        "approvers": to_json({handle: first_seen.get(handle, revision) for handle in handles}),
    }
    bulk.upsert(lens.connection, change_requests, bulk.in_column_order(change_requests, [row]))
    record = load_record(lens, request_id)
    assert record
    return _record_approvals(record, push.approvals)


def _add_present_owners(lens: Lens, diff: Diff) -> None:
    """A change that also hands a dataset to a new owner still needs the present one."""
    reached: list[Affected | Unknown] = [*diff.affected, *diff.unknown]
    named = datasets_named(lens, {each.name for each in reached if each.id})
    owners = Ownership(lens).of_datasets(describe(lens, named).values())
    present = {public_id(dataset_id): names for dataset_id, names in owners.items()}
    for each in reached:
        each.owners = sorted({*each.owners, *present.get(each.id or "", ())})
    diff.owners = sorted({owner for each in reached for owner in each.owners})


def _record_revision(lens: Lens, request_id: int, earlier: Record | None, push: Push) -> int:
    number = earlier.row.revision if earlier else 0
    if earlier and earlier.revisions[-1].head == push.head and earlier.diff == push.diff:
        return number
    known = earlier.parts if earlier else {}
    parts = {
        owner: known[owner]
        if owner in known and known[owner].digest == digest
        else PartState(digest, number + 1)
        for owner, digest in digests_of(push.diff).items()
    }
    row = request_id, number + 1, time.time(), push.head, push.diff.model_dump_json(), to_json(parts)
    bulk.insert_new(lens.connection, change_revisions, [row])
    return number + 1


def _record_approvals(record: Record, approvals: list[Approval]) -> dict[str, str]:
    people = directory(record.lens)
    counted: set[tuple[str, str]] = set()
    ignored = {}
    for approval in approvals:
        handle, revision = _handle(approval), _approved_revision(record, approval)
        owners = Signer(handle=handle).owners_among(set(record.parts), people, record.row.author)
        counted |= {(owner, handle) for owner in owners if revision and record.holds(owner, revision)}
        if not owners:
            ignored[handle] = "speaks for no affected owner"
        elif not revision:
            ignored[handle] = f"approved {approval.commit}, which the gate never assessed"
        else:
            ignored[handle] = f"approved revision {revision}, and their part has changed since"
    withdrawn = [
        each.number
        for each in record.standing
        if each.via == "approval" and (each.owner, each.person) not in counted
    ]
    record.lens.connection.execute(
        acknowledgements.update()
        .where(acknowledgements.c.request_id == record.row.id, acknowledgements.c.number.in_(withdrawn))
        .values(withdrawn_at=time.time())
    )
    record.sign(counted, "approval")
    return {handle: ignored[handle] for handle in sorted(ignored.keys() - {handle for _, handle in counted})}


def _approved_revision(record: Record, approval: Approval) -> int | None:
    if not (commit := approval.commit):
        return int(json.loads(record.row.approvers)[_handle(approval)])
    return max(
        (
            each.number
            for each in record.revisions
            if each.head and (each.head.startswith(commit) or commit.startswith(each.head))
        ),
        default=None,
    )


def _handle(approval: Approval) -> str:
    return approval.handle.lstrip("@").lower()
