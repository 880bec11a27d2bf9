"""What changes would do to everything downstream, and whose it is."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

from sqlalchemy import select

from lineal.analysis.facts import RESTRICTED, describe
from lineal.analysis.lens import Lens
from lineal.analysis.owners import Ownership
from lineal.analysis.spread import Hit, Signal, Spread, Verdict
from lineal.analysis.tasks import launching_tasks
from lineal.analysis.trace import COLUMN_NAMES
from lineal.analysis.walk import Place
from lineal.model.impact import Affected, ChangeKind, Effect, Impact, Unknown
from lineal.store.ids import public_id
from lineal.store.tables import jobs

_LISTED_AS_THEIR_OUTPUT = ("model", "snapshot", "asset", "export", "view")
_RANKS: dict[str, int] = {verdict: rank for rank, verdict in enumerate((*get_args(Effect), "unknown"))}


class ProposedChange(NamedTuple):
    place: Place
    kind: ChangeKind
    cause: str
    """What `Affected.causes` calls it."""


@dataclass(slots=True)
class _Finding:
    """All the hits on one dataset or job."""

    verdict: Verdict
    worst: Hit
    hops: int
    causes: int = 0
    columns: set[int] = field(default_factory=set)


def assess(lens: Lens, changes: Sequence[ProposedChange], *, skip_jobs: Collection[int] = ()) -> Impact:
    """`skip_jobs` are edited in the same change, so what they name today no longer breaks them."""
    bits = {cause: 1 << index for index, cause in enumerate(sorted({change.cause for change in changes}))}
    spread = Spread(lens, skip_jobs)
    spread.run((change.place, change.kind, bits[change.cause]) for change in changes)
    own_causes: dict[int, int] = defaultdict(int)
    for change in changes:
        own_causes[change.place.dataset_id] |= bits[change.cause]
    on_datasets, on_jobs = _findings(lens, spread, own_causes)
    entries = _Report(lens, spread, list(bits)).entries(on_datasets, on_jobs)
    affected = [entry for entry in entries if isinstance(entry, Affected)]
    return Impact(
        affected=affected,
        owners=sorted({owner for entry in affected for owner in entry.owners}),
        unknown=[entry for entry in entries if isinstance(entry, Unknown)],
        truncated=spread.truncated,
    )


def _findings(
    lens: Lens, spread: Spread, own_causes: dict[int, int]
) -> tuple[dict[int, _Finding], dict[int, _Finding]]:
    """By dataset, and by job. A model is listed as its table, and a test only if it breaks."""
    on_datasets: dict[int, _Finding] = {}
    on_jobs: dict[int, _Finding] = {}
    readers = spread.readers.claims
    launchers = launching_tasks(lens, {readers[claim_id].job_id for claim_id, _ in spread.hits})
    for (claim_id, verdict), hit in spread.hits.items():
        reader = readers[claim_id]
        if reader.is_test and verdict != "breaks":
            continue
        if reader.output_id and hit.causes & ~own_causes.get(reader.output_id, 0):
            _add(on_datasets, reader.output_id, verdict, hit).columns |= hit.columns
        if not (reader.is_asset or reader.job_kind in _LISTED_AS_THEIR_OUTPUT):
            _add(on_jobs, reader.job_id, verdict, hit)
        # dbt does not run an exposure, so no task fails with it.
        for task in () if reader.is_asset else launchers.get(reader.job_id, ()):
            _add(on_jobs, task.id, verdict, hit)
    return on_datasets, on_jobs


def _add(findings: dict[int, _Finding], key: int, verdict: Verdict, hit: Hit) -> _Finding:
    finding = findings.get(key)
    if finding is None:
        finding = findings[key] = _Finding(verdict, hit, hit.hops)
    elif (_RANKS[verdict], hit.hops) < (_RANKS[finding.verdict], finding.worst.hops):
        finding.verdict, finding.worst = verdict, hit
    finding.hops = min(finding.hops, hit.hops)
    finding.causes |= hit.causes
    return finding


class _Report:
    """Puts names and owners to findings, as far as the viewer may see them."""

    def __init__(self, lens: Lens, spread: Spread, causes: list[str]) -> None:
        self._lens = lens
        self._came_from = spread.came_from
        self._causes = causes
        outputs = {spread.readers.claims[claim_id].output_id for claim_id, _ in spread.hits}
        self._facts = describe(lens, outputs | {signal.dataset_id for signal in spread.came_from})
        self._hidden = lens.hidden(self._facts)
        column_ids = {signal.id for signal in spread.came_from if signal.id != signal.dataset_id}
        self._columns = dict(lens.rows(COLUMN_NAMES, column_ids))
        self._paths: dict[Signal | None, list[str]] = {None: []}

    def entries(
        self, on_datasets: dict[int, _Finding], on_jobs: dict[int, _Finding]
    ) -> list[Affected | Unknown]:
        ownership = Ownership(self._lens)
        facts = [self._facts[key] for key in on_datasets if key not in self._hidden]
        owners = ownership.of_datasets(facts)
        for each in facts:
            its_columns = [self._columns[key] for key in on_datasets[each.id].columns]
            owners[each.id] = sorted({*owners[each.id], *ownership.of_columns(each, its_columns)})
        entries = [
            self._entry(on_datasets[each.id], each.name, each.type, owners[each.id], public_id(each.id))
            for each in facts
        ]
        shown = set(on_jobs) - self._lens.rights.hidden_jobs
        owners = self._owners_of_jobs(ownership, {key: on_jobs[key] for key in shown})
        for key, name, kind in self._lens.fetch(
            select(jobs.c.id, jobs.c.name, jobs.c.kind), jobs.c.id, shown
        ):
            entries.append(self._entry(on_jobs[key], name, kind, owners[key]))
        restricted = [on_datasets[key] for key in self._hidden & on_datasets.keys()]
        restricted += [on_jobs[key] for key in on_jobs.keys() - shown]
        if restricted:
            entries.append(self._restricted_entry(restricted))
        return sorted(entries, key=lambda entry: (entry.hops, entry.name, entry.type))

    def _owners_of_jobs(self, ownership: Ownership, findings: dict[int, _Finding]) -> dict[int, list[str]]:
        """A test without an owner belongs to those who own what it tests."""
        query = select(jobs.c.id, jobs.c.subject_id).where(jobs.c.subject_id.is_not(None))
        subjects = dict(self._lens.fetch(query, jobs.c.id, findings))
        by_subject = ownership.of_datasets(describe(self._lens, set(subjects.values())).values())
        own = ownership.of_jobs(findings)
        return {key: by_subject.get(subjects.get(key, 0)) or own[key] for key in findings}

    def _restricted_entry(self, findings: list[_Finding]) -> Affected | Unknown:
        """One for all that the viewer may not see, since even its number is not theirs to know."""
        worst = min(findings, key=lambda each: (_RANKS[each.verdict], each.hops))
        whole = _Finding(worst.verdict, Hit(worst.hops, worst.worst.via), worst.hops)
        for finding in findings:
            whole.causes |= finding.causes
        return self._entry(whole, RESTRICTED, RESTRICTED, [])

    def _entry(
        self, finding: _Finding, name: str, type_: str, owners: list[str], key: str | None = None
    ) -> Affected | Unknown:
        shared: dict[str, Any] = {"name": name, "type": type_, "hops": finding.hops, "owners": owners}
        shared |= {"id": key, "causes": self._named_causes(finding.causes)}
        path = [*self._path(finding.worst.via), name]
        if finding.verdict == "unknown":
            return Unknown(**shared, path=path, reason=finding.worst.reason or f"behind a gap at {path[-2]}")
        names = sorted(self._columns[column_id] for column_id in finding.columns)
        return Affected(**shared, path=path, effect=finding.verdict, columns=names)

    def _named_causes(self, bits: int) -> list[str]:
        names = []
        while bits:
            names.append(self._causes[bits.bit_length() - 1])
            bits ^= 1 << bits.bit_length() - 1
        return names[::-1]

    def _path(self, last: Signal) -> list[str]:
        unnamed = []
        signal: Signal | None = last
        while signal and signal not in self._paths:
            unnamed.append(signal)
            signal = self._came_from[signal]
        for signal in reversed(unnamed):
            self._paths[signal] = [*self._paths[self._came_from[signal]], self._name(signal)]
        return self._paths[last]

    def _name(self, signal: Signal) -> str:
        if signal.dataset_id in self._hidden:
            return RESTRICTED
        dataset, column = self._facts[signal.dataset_id].name, self._columns.get(signal.id)
        return f"{dataset}.{column}" if column else dataset
