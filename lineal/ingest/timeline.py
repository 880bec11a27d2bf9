"""Folds a job's sightings, in time order, into the spans over which its claims hold."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from lineal.store.ids import to_json

EXPIRY_SECONDS = 40 * 86400
"""Long enough for a branch that is taken once a month."""
EXPIRY_RUNS = 3
"""Successes that must pass without a claim, so that a job that was merely paused loses nothing."""


def _is_told(slot: int) -> bool:
    """The claims that another tool told of take the negative slots."""
    return slot < 0


class Sighting(NamedTuple):
    at: float
    reading_id: int
    evidence: str
    from_run: bool
    code_id: int
    slots: dict[int, int]


class Held(NamedTuple):
    claim_id: int
    code_id: int
    last_seen: float
    misses: int
    from_run: bool = True


class Span(NamedTuple):
    since: float
    reading_id: int
    basis: str


@dataclass
class Timeline:
    at: float = float("-inf")
    has_evidence: bool = False
    retired: bool = False
    held: dict[int, Held] = field(default_factory=dict)
    open: dict[int, Span] = field(default_factory=dict)
    closed: list[tuple[int, Span, float]] = field(default_factory=list)
    """Claim, span and end of what closed since the timeline was loaded."""

    @classmethod
    def load(cls, state: str, retired: bool) -> "Timeline":
        at, has_evidence, held, spans = json.loads(state)
        slots = {slot: Held(*values) for slot, values in held}
        return cls(at, has_evidence, retired, slots, {claim: Span(*values) for claim, values in spans})

    def dump(self) -> str:
        return to_json([self.at, self.has_evidence, list(self.held.items()), list(self.open.items())])

    def see(self, sighting: Sighting) -> None:
        at = self.at = sighting.at
        self.retired = False
        intended = sighting.evidence == "intended"
        if intended and self.has_evidence:
            return
        if any(map(_is_told, sighting.slots)):
            if (self.has_evidence or intended) and self._has_own_claims(at):
                return
            self.held = {slot: held for slot, held in self.held.items() if _is_told(slot)}
        elif sighting.slots:
            self.held = {slot: held for slot, held in self.held.items() if not _is_told(slot)}
        if not self.has_evidence:
            self.held.clear()
        elif sighting.evidence == "complete":
            self.held = {
                slot: held._replace(misses=held.misses + 1)
                for slot, held in self.held.items()
                if (held.code_id == sighting.code_id or (_is_told(slot) and not sighting.slots))
                and (at - held.last_seen < EXPIRY_SECONDS or held.misses + 1 < EXPIRY_RUNS)
            }
        if sighting.evidence == "complete":
            # What code was thought to do gives way to what a run of that same code did.
            if sighting.from_run:
                self.held = {slot: held for slot, held in self.held.items() if held.from_run}
            elif any(held.from_run and not _is_told(slot) for slot, held in self.held.items()):
                sighting = sighting._replace(slots={})
        # A failed try that did nothing does not outweigh what the job was meant to do.
        self.has_evidence |= sighting.evidence == "complete" or (not intended and bool(sighting.slots))
        basis = "intended" if intended else "run" if sighting.from_run else "code"
        for slot, claim_id in sighting.slots.items():
            self.held[slot] = Held(claim_id, sighting.code_id, at, 0, sighting.from_run)
            span = self.open.setdefault(claim_id, Span(at, sighting.reading_id, basis))
            if span.basis != "run":
                self.open[claim_id] = span._replace(basis=basis)
        self._close_released(at)

    def retire(self, at: float) -> None:
        self.at = at
        self.retired = True
        self.has_evidence = False
        self.held.clear()
        self._close_released(at)

    def outranks(self, sighting: Sighting) -> bool:
        """Whether it is second-hand, and from a time for which the job has claims of its own."""
        if not (
            self.has_evidence and any(map(_is_told, sighting.slots)) and self._has_own_claims(sighting.at)
        ):
            return False
        return min(span.since for span in self.open.values()) <= sighting.at

    def has_held(self, sighting: Sighting) -> bool:
        """Whether runs have made just the sighting's claims, from its time on, if none has closed since."""
        made = {slot: (claim_id, sighting.code_id, True) for slot, claim_id in sighting.slots.items()}
        return (
            sighting.evidence == "complete"
            and sighting.from_run
            and self.has_evidence
            and made
            == {slot: (each.claim_id, each.code_id, each.from_run) for slot, each in self.held.items()}
            and all(each.last_seen >= sighting.at for each in self.held.values())
            and all(span.since < sighting.at for span in self.open.values())
        )

    def _has_own_claims(self, at: float) -> bool:
        return any(
            not _is_told(slot) and at - held.last_seen < EXPIRY_SECONDS for slot, held in self.held.items()
        )

    def _close_released(self, at: float) -> None:
        for claim_id in self.open.keys() - {held.claim_id for held in self.held.values()}:
            span = self.open.pop(claim_id)
            if span.since < at:
                self.closed.append((claim_id, span, at))
