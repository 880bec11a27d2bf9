"""Turns one declared flow into claims, as far as its NAMEs can be linked."""

from lineal.ingest.claim import Claim
from lineal.ingest.directory import NOTHING_MATCHES, Directory, Entry, Found, column_in
from lineal.ingest.names import Dataset, dataset_of
from lineal.ingest.replication import Copy, copies
from lineal.model import identity
from lineal.model.flows import UNLINKED, End, Flow, Link, Replication
from lineal.model.reasons import NO_COLUMN_LINEAGE, SOURCE
from lineal.store.naming import last_word


class LinkedFlow:
    def __init__(self, flow: Flow, directory: Directory) -> None:
        self._directory = directory
        self._asset = dataset_of(identity.asset(flow.asset)) if flow.asset else None
        self._is_origin = all(link.source.name == flow.asset and link.source.instance for link in flow.links)
        self.claims: dict[int, Claim] = {}
        self.loose_ends: dict[str, tuple[str, int | None]] = {}
        """The problem and the line of each NAME that has one."""
        self.words: set[str] = set()
        if self._asset:
            for name in flow.fields:
                self._claim(self._asset).add_column(name, reason="constant")
        for link in flow.links:
            self._link(link)
        if flow.replication:
            self._replicate(flow.replication, flow.line)
        if self._asset:
            self._settle_fields(self._claim(self._asset))

    def _link(self, link: Link) -> None:
        source, target = self._find(link.source, link.line), self._find(link.target, link.line)
        if source and target and link.same_columns:
            self._copy(Copy(source.entry, target.entry))
        elif source and target:
            self._connect(source, target)
        elif output := target.entry.dataset if target else self._asset:
            lost = [_shown(end) for end, found in ((link.source, source), (link.target, target)) if not found]
            claim, reason = self._claim(output), f"{UNLINKED}{lost[0]} {self.loose_ends[lost[0]][0]}"
            claim.gap = claim.gap if (claim.gap or "").startswith(UNLINKED) else reason
            if target and target.column:
                claim.add_column(target.column, reason=reason)

    def _find(self, end: End, line: int | None) -> Found | None:
        found, problem, words = self._directory.look_up(end, but_not=self._asset.id if self._asset else None)
        self.words |= words
        if problem:
            self.loose_ends.setdefault(_shown(end), (problem, line))
        return found

    def _connect(self, source: Found, target: Found) -> None:
        claim, dataset = self._claim(target.entry.dataset), source.entry.dataset
        # Nothing is missing from the lineage of a table that an application fills from no other data.
        reason = SOURCE if self._is_origin else NO_COLUMN_LINEAGE
        target_id = claim.output_id
        if target.column:
            target_id = claim.add_column(target.column, reason=None if source.column else NO_COLUMN_LINEAGE)
        if source.column and (target.column or target.entry.dataset.instance == identity.ASSETS):
            _add_flow(claim, dataset, source.column, target_id)
        else:
            claim.add_input(dataset, opaque=True)
            claim.gap = claim.gap or (None if target.column else reason)

    def _replicate(self, rule: Replication, line: int | None) -> None:
        self.words.add(rule.source_instance)
        for copy in copies(rule, self._directory):
            self.words.add(last_word(copy.target.name))
            claim = self._copy(copy)
            is_table = identity.dialect_of(rule.target_instance)
            claim.output_type, claim.defines_columns = ("table", False) if is_table else ("topic", True)
        if not self.claims:
            wanted = ", ".join(rule.datasets.include or rule.schemas.include) or "every table"
            self.loose_ends[f"{wanted} on {rule.source_instance}"] = NOTHING_MATCHES, line

    def _copy(self, copy: Copy) -> Claim:
        claim, source = self._claim(copy.target.dataset), copy.source
        gap = copy.gap or (None if source.columns else f"no schema for {source.name}")
        claim.add_input(source.dataset, opaque=bool(gap))
        claim.gap = claim.gap or gap
        for column, subtype in () if gap else copy.columns():
            expression = f"hash({column})" if subtype == "hash" else None
            for name in _arrives_as(copy.target, column):
                target_id = claim.add_column(name, expression, None if subtype else "constant")
                if subtype:
                    claim.add_edge(source.dataset, column, target_id, "direct", subtype)
        return claim

    def _settle_fields(self, claim: Claim) -> None:
        """A field that names no source of its own may hold anything that its asset reads."""
        reason = SOURCE if self._is_origin else NO_COLUMN_LINEAGE
        claim.columns = {
            name: (None, reason if said == "constant" else said) for name, (_, said) in claim.columns.items()
        }

    def _claim(self, output: Dataset) -> Claim:
        return self.claims.setdefault(output.id, Claim(output))


def _add_flow(claim: Claim, source: Dataset, column: str, target_id: int) -> None:
    claim.add_edge(source, column, target_id, "direct")
    claim.add_edge(source, column, claim.output_id, "reference")


def _arrives_as(target: Entry, column: str) -> list[str]:
    if not identity.dialect_of(target.dataset.instance):
        # A topic's known columns are the ones that this very copy gave it.
        return [column]
    return [name for name in column_in(target, column) if not target.columns or name in target.columns]


def _shown(end: End) -> str:
    return f"{end.name}.{end.column}" if end.column else end.name
