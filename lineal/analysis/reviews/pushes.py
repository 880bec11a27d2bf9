"""Takes what CI reports of a pull request: its impact and its approvals."""

import json
import time

from lineal.analysis.lens import Lens
from lineal.analysis.owners import directory
from lineal.analysis.reviews.parts import Signer, digests_of
from lineal.analysis.reviews.record import PartState, Record, id_for, load_record
from lineal.model.review import Approval, Push
from lineal.store import bulk
from lineal.store.ids import to_json
from lineal.store.review_tables import acknowledgements, change_requests, change_revisions


def record_push(lens: Lens, push: Push) -> dict[str, str]:
    """Return the handles whose approval counts for nothing, each with the reason."""
    request_id = id_for(lens, push.key)
    earlier = load_record(lens, request_id)
    before = earlier.row._asdict() if earlier else {}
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
