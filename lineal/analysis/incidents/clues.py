"""A piece of evidence, with what ranking needs to know of it."""

from dataclasses import dataclass
from typing import Literal

from lineal.analysis.drift import Drift
from lineal.analysis.lens import moment
from lineal.model.incident import EvidenceKind
from lineal.model.signals import Metric
from lineal.store.ids import NOTHING

Role = Literal["edit", "fault", "symptom", "past", "aside"]
"""What a clue can mean.

- edit: the code changed, for good or ill.
- fault: harm that can start in any dataset, as when its job fails.
- symptom: harm that SQL can only inherit, from its inputs or from an edit.
- past: harm that has been made good, or that is older than the period.
- aside: it does not bear on what was asked about.
"""


@dataclass
class Clue:
    kind: EvidenceKind
    role: Role
    at: float
    text: str
    run_id: int = NOTHING
    column: str | None = None
    metric: Metric | None = None
    diff: str | None = None
    drift: Drift | None = None


def when(seconds: float) -> str:
    return f"{moment(seconds):%a %Y-%m-%d %H:%M} UTC"


def lasting(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    if seconds < 2 * 3600:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.0f} h" if seconds < 3 * 86400 else f"{seconds / 86400:.0f} days"
