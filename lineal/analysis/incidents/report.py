"""The incident report: clues upstream of a dataset or column, their ranking, and the fallout."""

from collections.abc import Iterator
from typing import Any

from lineal.analysis.drift import pinned_runs
from lineal.analysis.facts import RESTRICTED, DatasetFacts, describe
from lineal.analysis.incidents.ancestry import MAX_DATASETS, Ancestry
from lineal.analysis.incidents.clues import when
from lineal.analysis.incidents.examination import Findings, examine
from lineal.analysis.incidents.fallout import message, reach_of
from lineal.analysis.incidents.history import History
from lineal.analysis.incidents.ranking import Suspect, rank
from lineal.analysis.lens import Lens, moment
from lineal.analysis.owners import owners_of
from lineal.analysis.trace import name_places
from lineal.analysis.walk import Place
from lineal.model.incident import Cause, Evidence, Fallout, Hop, Incident
from lineal.store.ids import public_id

_MOST_CAUSES = 10
_MOST_CONFIRMED = 200
"""Of the datasets downstream of the cause, the nearest have their own signals looked at."""
_SUMMARISED = 2


def incident(lens: Lens, start: Place, since: float) -> Incident:
    return _Report(lens, start, since).incident()


class _Report:
    def __init__(self, lens: Lens, start: Place, since: float) -> None:
        self._lens, self._since = lens, since
        self._start = name_places(lens, {start: (0, "start")})[start]
        self._ancestry = Ancestry(lens, start, since)
        self._hidden = lens.hidden(self._ancestry.hops)
        self._facts: dict[int, DatasetFacts] = {}
        self._findings: dict[int, Findings] = {}
        self._pins: dict[int, dict[str, Any]] = pinned_runs(lens, ())
        self._examine(self._ancestry.hops.keys() - self._hidden)

    def incident(self) -> Incident:
        hops = self._ancestry.hops
        upstream = sorted(
            (self._hop(key, hops[key]) for key in self._findings), key=lambda hop: (hop.hops, hop.name)
        )
        suspects = rank(self._ancestry, self._findings)[:_MOST_CAUSES]
        owners = owners_of(self._lens, [self._facts[each.id] for each in suspects])
        causes = [self._cause(each, owners[each.id]) for each in suspects]
        return Incident(
            id=self._start.id,
            name=self._start.name,
            since=moment(self._since),
            until=moment(self._lens.now),
            **self._verdict(causes, upstream),
            causes=causes,
            upstream=upstream,
            notes=list(self._notes(upstream, suspects)),
            fallout=self._fallout(suspects[0].id, causes[0]) if causes and causes[0].likely else None,
        )

    def _examine(self, dataset_ids: set[int]) -> None:
        facts = describe(self._lens, dataset_ids)
        findings = examine(History(self._lens, facts.values(), self._since), self._ancestry.columns)
        self._facts |= facts
        self._findings |= findings
        self._pins |= pinned_runs(
            self._lens, {clue.run_id for each in findings.values() for clue in each.clues}
        )

    def _hop(self, dataset_id: int, hops: int) -> Hop:
        fact, findings = self._facts[dataset_id], self._findings[dataset_id]
        evidence = [
            Evidence.model_validate(
                vars(clue)
                | self._pins[clue.run_id]
                | {"at": moment(clue.at), "on_path": clue.role != "aside"}
            )
            for clue in sorted(findings.clues, key=lambda clue: (clue.role == "aside", clue.role == "past"))
        ]
        return Hop(
            id=public_id(dataset_id),
            name=fact.name,
            type=fact.type,
            hops=hops,
            columns=sorted((self._ancestry.columns.get(dataset_id) or {}).values()),
            evidence=evidence,
            history=findings.history,
        )

    def _cause(self, suspect: Suspect, owners: list[str]) -> Cause:
        hops, findings = self._ancestry.hops, self._findings[suspect.id]
        hop = self._hop(suspect.id, hops[suspect.id])
        told = len(findings.having("edit", "fault", "symptom")) or 1
        texts = [
            each.text + (f" (commit {each.commit[:10]})" if each.kind == "code" and each.commit else "")
            for each in hop.evidence[: min(told, _SUMMARISED)]
        ]
        return Cause(
            **vars(hop),
            summary="; ".join(texts),
            likely=suspect.likely,
            explains=[self._name(key) for key in sorted(suspect.explains, key=lambda key: (-hops[key], key))],
            path=[*map(self._name, self._ancestry.path_from(suspect.id))],
            owners=owners,
        )

    def _name(self, dataset_id: int) -> str:
        return RESTRICTED if dataset_id in self._hidden else self._facts[dataset_id].name

    def _verdict(self, causes: list[Cause], upstream: list[Hop]) -> dict[str, Any]:
        period = f"since {when(self._since)}"
        if causes and causes[0].likely:
            verdict, summary = "cause_found", f"The likely cause is in {causes[0].name}: {causes[0].summary}."
        elif causes:
            verdict, summary = "changes_only", f"Things changed upstream {period}, but no harm was measured."
        elif any(hop.history == "enough" for hop in upstream):
            verdict, summary = "nothing_found", f"Nothing unusual was seen upstream {period}."
        else:
            verdict = "too_little_history"
            summary = (
                f"Nothing changed or failed {period}, and there is too little history to judge the data."
            )
        return {"verdict": verdict, "summary": summary}

    def _notes(self, upstream: list[Hop], suspects: list[Suspect]) -> Iterator[str]:
        if suspects and suspects[0].likely and not suspects[0].is_origin:
            yield (
                f"The harm is first seen in {self._name(suspects[0].id)}, whose code did not change. "
                "It may have come from an input in which nothing measured it."
            )
        tables = [hop for hop in upstream if hop.type == "table"]
        if short := sum(hop.history == "short" for hop in tables):
            yield (
                f"Too little history to judge {short:,} of {len(tables):,} tables. "
                "That takes a week of measurements, and a new one in the period."
            )
        if unmeasured := sum(hop.history == "none" for hop in tables):
            yield (
                f"No rows or profiles were measured for {unmeasured:,} of {len(tables):,} tables. "
                "Run `lineal scan warehouse --profile` after each load."
            )
        if self._hidden:
            yield "Part of what lies upstream belongs to DAGs that you may not read, and was not examined."
        if self._ancestry.truncated:
            yield f"Only the nearest {MAX_DATASETS:,} datasets were examined."

    def _fallout(self, dataset_id: int, cause: Cause) -> Fallout:
        impact = reach_of(self._lens, dataset_id, cause.name, self._findings[dataset_id].clues)
        reached = {int(entry.id, 16): entry.hops for entry in impact.affected if entry.id}
        self._examine({*[key for key in reached if key not in self._findings][:_MOST_CONFIRMED]})
        confirmed = [
            self._hop(key, hops)
            for key, hops in reached.items()
            if key in self._findings and self._findings[key].harm
        ]
        return Fallout(
            affected=impact.affected,
            unknown=impact.unknown,
            confirmed=confirmed,
            owners=sorted({*impact.owners, *cause.owners}),
            message=message(cause, impact, confirmed),
            truncated=impact.truncated,
        )
