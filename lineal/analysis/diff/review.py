"""From a proposal to its changes and their impact."""

from dataclasses import dataclass

from lineal.analysis.diff.changes import Change
from lineal.analysis.diff.comparison import Comparison
from lineal.analysis.diff.exposure import NewExposure
from lineal.analysis.diff.migration import migration_changes
from lineal.analysis.diff.misfits import Misfits
from lineal.analysis.diff.pairing import edited_pairs
from lineal.analysis.diff.production import Production
from lineal.analysis.diff.rehearsal import Rehearsal, is_told
from lineal.analysis.diff.sides import Side, scope_name
from lineal.analysis.diff.targets import aligned
from lineal.analysis.impact import assess
from lineal.analysis.lens import Lens
from lineal.errors import InputError
from lineal.model.diff import Diff, Proposal
from lineal.model.impact import Impact
from lineal.model.observation import Observation
from lineal.model.privacy import Exposure


@dataclass
class Review:
    changes: list[Change]
    impact: Impact
    notes: list[str]
    privacy: list[Exposure]

    def diff(self) -> Diff:
        edits = sorted((each.edit() for each in self.changes), key=lambda edit: edit.dataset)
        return Diff(**dict(self.impact), changes=edits, notes=self.notes, privacy=self.privacy)


def review(lens: Lens, proposal: Proposal) -> Review:
    if not (proposal.head or proposal.base or proposal.migration):
        raise InputError("There is nothing to compare. Give `head`, `migration` or both.")
    production = Production(lens)
    base, head, retargeted = _sides(production, proposal)
    pairs = edited_pairs(base, head, from_store=proposal.base is None, retargeted=retargeted)
    edited = (job for old, new in pairs if (job := new or old))
    notes = [f"{job.report.name} was edited, but {job.lineage.gap}" for job in edited if job.lineage.gap]
    migrated = migration_changes(proposal.migration, production, base, notes) if proposal.migration else []
    comparison = Comparison(base, head, pairs, production, migrated)
    changes = migrated + comparison.changes()
    gone = (old for old, new in pairs if old and not new)
    superseded = set(map(production.job_id, (*gone, *filter(is_told, head.jobs.values()))))
    misfits = Misfits(production, head, comparison, superseded)
    misfits.note_additions(changes)
    changes += misfits.of_reordering()
    impact = Impact(affected=[], owners=[], unknown=[])
    if proposed := [each for change in changes for each in change.proposed]:
        with Rehearsal(production, head, comparison, superseded).lens(changes) as rehearsed:
            impact = assess(rehearsed, proposed)
    privacy = NewExposure(production, base, head, comparison, superseded).find(changes) if changes else []
    return Review(changes, impact, notes + comparison.notes, privacy)


def _sides(production: Production, proposal: Proposal) -> tuple[Side, Side, set[str]]:
    """Both under production's names, and the scopes that were compiled for two targets."""
    if proposal.base is None:
        base = _stored(production, proposal.head)
    else:
        base = [production.under_its_names(each) for each in proposal.base]
    references: dict[str | None, Observation] = {
        each.scope.family: each for each in base if each.scope.family and each.jobs
    }
    head = [
        aligned(each, references[each.scope.family])
        if each.scope.family in references
        else production.under_its_names(each)
        for each in proposal.head
    ]
    retargeted = {scope_name(each.scope) for each in head} & {
        scope_name(each.scope) for each in base if all(each.scope.key != other.scope.key for other in head)
    }
    return Side(base), Side(head), retargeted


def _stored(production: Production, head: list[Observation]) -> list[Observation]:
    for observation in head:
        production.check_code_is_readable(observation)
    base = [production.state_of(observation) for observation in head]
    for stored, observation in zip(base, head, strict=True):
        if observation.scope.members is None:
            stored.jobs = [job for job in stored.jobs if any(job.key == new.key for new in observation.jobs)]
    if head and not any(each.jobs for each in base):
        raise InputError(
            f"The store knows nothing of {head[0].scope.name} in {production.lens.environment}. "
            "Ingest or scan it first, check LINEAL_ENV, or give BASE as a folder or file."
        )
    return base
