"""Ranks the datasets with clues by how well each accounts for the harm between it and the start."""

from dataclasses import dataclass, field

from lineal.analysis.incidents.ancestry import Ancestry
from lineal.analysis.incidents.calendar import DAY, HOUR
from lineal.analysis.incidents.examination import Findings


@dataclass
class Suspect:
    id: int
    is_origin: bool
    """Harm can have started here: it is a source, or its job failed, or its code changed."""
    explains: set[int] = field(default_factory=set)
    likely: bool = False


def rank(ancestry: Ancestry, findings: dict[int, Findings]) -> list[Suspect]:
    """The likeliest first. A dataset whose harm another accounts for is no suspect, unless it was edited."""
    suspects = [
        Suspect(key, _is_origin(each, key in ancestry.derived))
        for key, each in findings.items()
        if each.having("edit", "fault", "symptom", "past")
    ]
    harmed = {key for key, each in findings.items() if each.harm}
    for suspect in suspects:
        own = findings[suspect.id]
        if own.harm or (suspect.is_origin and not _looks_well(own)):
            suspect.explains = _explained(ancestry, findings, suspect.id, past_the_well=False)
    # SQL does not go wrong by itself. Harm without an origin may have come unseen, like a relabelled value.
    origins = [suspect for suspect in suspects if suspect.is_origin]
    orphans = harmed.difference((each.id for each in origins), *(each.explains for each in origins))
    for suspect in origins if orphans else ():
        suspect.explains |= orphans & _explained(ancestry, findings, suspect.id, past_the_well=True)
    for suspect in suspects:
        suspect.likely = suspect.id in harmed or bool(suspect.explains)
    explained = _explained_by_others(ancestry, findings, suspects)

    def order(suspect: Suspect) -> tuple[bool | int, ...]:
        own = findings[suspect.id]
        return (
            suspect.likely,
            suspect.id not in explained,
            suspect.is_origin,
            len(suspect.explains) + bool(own.harm),
            bool(own.harm) + bool(own.having("edit")),
            not _looks_well(own),
            suspect.id in ancestry.carrying,
            ancestry.hops[suspect.id],
        )

    kept = [each for each in suspects if each.id not in explained or findings[each.id].having("edit")]
    # In a cycle, each may account for the other.
    if harmed and not any(each.likely for each in kept):
        kept = suspects
    for suspect in kept:
        suspect.likely &= suspect.id not in explained or kept is suspects
    return sorted(kept, key=order, reverse=True)


def _is_origin(findings: Findings, is_derived: bool) -> bool:
    return bool(findings.having("edit", "fault") or (findings.harm and not is_derived))


def _looks_well(findings: Findings) -> bool:
    """It was profiled after its last edit, and nothing had moved."""
    edited_at = max((clue.at for clue in findings.having("edit")), default=0)
    return not findings.harm and (findings.profiled_at or -1) >= edited_at


def _explained_by_others(
    ancestry: Ancestry, findings: dict[int, Findings], suspects: list[Suspect]
) -> set[int]:
    """Also the edits that show no harm of their own, downstream of harm that accounts for all they could."""
    explained = {key for suspect in suspects for key in suspect.explains}
    accounted = {key for suspect in suspects if findings[suspect.id].harm for key in suspect.explains}
    return explained | {
        each.id
        for each in suspects
        if not findings[each.id].harm and each.explains and each.explains <= accounted
    }


def _explained(
    ancestry: Ancestry, findings: dict[int, Findings], origin: int, *, past_the_well: bool
) -> set[int]:
    """The harmed datasets downstream that the origin can account for."""
    own = findings[origin]
    began = min(clue.at for clue in own.having("edit", "fault", "symptom"))
    found, seen, waiting = set(), {origin}, [origin]
    while waiting:
        for reader in set(ancestry.readers[waiting.pop()]) - seen:
            seen.add(reader)
            theirs = findings.get(reader)
            if theirs and theirs.harm:
                if not _can_cause(own, began, theirs):
                    continue
                found.add(reader)
            elif theirs and not past_the_well and _looks_well(theirs) and (theirs.profiled_at or 0) >= began:
                continue
            waiting.append(reader)
    return found


def _can_cause(own: Findings, began: float, theirs: Findings) -> bool:
    harmed_at = min(clue.at for clue in theirs.harm)
    if theirs.having("edit"):
        # Its own edit is the nearer explanation, unless harm upstream came at the same time.
        return bool(own.harm) and abs(harmed_at - began) < DAY / 2
    # Harm may be measured downstream first, but never before the edit that did it.
    return harmed_at >= began - (DAY if own.harm else HOUR)
