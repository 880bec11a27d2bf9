"""Follows changes downstream, level by level, and notes what each does to the jobs that it meets."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lineal.analysis.lens import Lens
from lineal.analysis.readers import Reader, Readers, Use
from lineal.analysis.walk import Place, walk
from lineal.model.impact import ChangeKind, Effect
from lineal.store.ids import NOTHING

MAX_SIGNALS = 500_000
UNCERTAIN_COLUMNS = "some of the columns that it reads could not be traced"

State = ChangeKind | Literal["failing", "touched", "unknown"]
"""`touched`: an asset that is affected, in no known column. `unknown`: behind a gap."""
Verdict = Effect | Literal["unknown"]
_CHANGES_SHAPE = ("drop", "rename", "add")
_PASSED_ON: dict[State, tuple[Verdict, State]] = {
    "drop": ("breaks", "failing"),
    "rename": ("breaks", "failing"),
    "failing": ("blocked", "failing"),
    "retype": ("values", "logic"),
    "logic": ("values", "logic"),
    "rows": ("rows", "rows"),
    "unknown": ("unknown", "unknown"),
}
"""What the state of a whole dataset does to each reader, and the state in which it leaves the output."""


class Signal(NamedTuple):
    """Something that happens to a column or a dataset."""

    id: int
    dataset_id: int
    state: State


@dataclass(slots=True)
class Hit:
    """One verdict on one reader, as it was first reached."""

    hops: int
    via: Signal
    causes: int = 0
    """A bit for each change that leads here."""
    columns: set[int] = field(default_factory=set)
    reason: str | None = None


class Spread:
    def __init__(self, lens: Lens, skip_jobs: Collection[int]) -> None:
        self._lens = lens
        self._edited = set(skip_jobs)
        self.readers = Readers(lens)
        self.hits: dict[tuple[int, Verdict], Hit] = {}
        """By claim and verdict."""
        self.came_from: dict[Signal, Signal | None] = {}
        self.truncated = False
        self._causes: dict[Signal, int] = defaultdict(int)
        self._waiting: dict[int, set[Signal]] = defaultdict(set)
        self._stars: list[tuple[int, Signal, Reader, list[int]]] = []
        self._hops = 0

    def run(self, starts: Iterable[tuple[Place, ChangeKind, int]]) -> None:
        """Spread changes, each given with its bit."""
        for place, kind, cause in starts:
            whole = kind in ("add", "rows")
            signal = Signal(place.dataset_id if whole else place.id, place.dataset_id, kind)
            self.came_from[signal] = None
            self._causes[signal] |= cause
            self._waiting[1].add(signal)
        while self._waiting and not self.truncated:
            self._hops = min(self._waiting)
            level = sorted(self._waiting.pop(self._hops))
            self.readers.load(
                (each.dataset_id for each in level), (each.id for each in level if each.id != each.dataset_id)
            )
            for signal in level:
                self._follow(signal)
            if not self._waiting:
                self._break_uneven_unions()
            self.truncated = len(self.came_from) > MAX_SIGNALS

    def _follow(self, signal: Signal) -> None:
        claims = self.readers.claims
        if signal.id != signal.dataset_id:
            follow = self._follow_loss if signal.state in _CHANGES_SHAPE else self._follow_values
            follow = self._fail if signal.state == "failing" else follow
            for claim_id, uses in self.readers.of_column[signal.id].items():
                follow(signal, claims[claim_id], uses)
            for claim_id in self.readers.opaque.get(signal.dataset_id, ()):
                self._cross_gap(signal, claims[claim_id])
        elif signal.state == "add":
            self._follow_addition(signal)
        else:
            for claim_id in self.readers.of_dataset[signal.id]:
                if signal.state == "touched":
                    self._cross_gap(signal, claims[claim_id])
                elif not self._is_mended(signal, claims[claim_id]):
                    self._reach(signal, claims[claim_id], *_PASSED_ON[signal.state])

    def _follow_values(self, signal: Signal, reader: Reader, uses: list[Use]) -> None:
        for target, relation, subtype in uses:
            if relation == "reference":
                # A dashboard's dependency on a column does not say what it makes of it.
                if reader.is_asset and len(uses) == 1:
                    self._reach(signal, reader, "values", "touched")
            elif relation == "indirect" and target == reader.output_id:
                self._reach(signal, reader, "rows", "rows")
            elif signal.state == "retype" and subtype == "identity" and reader.takes_any_shape:
                self._reach(signal, reader, "schema", "retype", target)
            else:
                self._reach(signal, reader, "values", "logic", target)

    def _follow_loss(self, signal: Signal, reader: Reader, uses: list[Use]) -> None:
        """A column is dropped or renamed."""
        if self._is_mended(signal, reader):
            return
        is_named = _names_it(uses)
        if reader.output_id == signal.dataset_id and self.came_from[signal] is None:
            # A model is changed by editing it. A job that only fills the table has to be told.
            if is_named and not reader.names_columns:
                self._note(signal, reader, "breaks")
        elif is_named:
            self._fail(signal, reader, uses)
            # This finds the columns that are made from the lost one.
            self._follow_values(signal, reader, uses)
        else:
            if copies := _copies(uses):
                self._follow_star(signal, reader, copies)
            if signal.state == "drop":
                self._follow_values(signal, reader, [use for use in uses if use[1] == "indirect"])

    def _fail(self, signal: Signal, reader: Reader, uses: list[Use]) -> None:
        """A query fails as a whole, but an asset's other fields go on working."""
        fields = {target for target, relation, _ in uses if relation != "reference"}
        by_field = fields and reader.is_asset and reader.job_kind != "derived_table"
        for target in fields if by_field else [NOTHING]:
            self._reach(signal, reader, _PASSED_ON[signal.state][0], "failing", target)

    def _follow_addition(self, signal: Signal) -> None:
        starred: dict[int, list[int]] = defaultdict(list)
        for column_id in self.readers.columns_of(signal.id):
            for claim_id, uses in self.readers.of_column[column_id].items():
                if not _names_it(uses):
                    starred[claim_id] += _copies(uses)
        for claim_id, opaque in self.readers.of_dataset[signal.id].items():
            reader, copies = self.readers.claims[claim_id], starred[claim_id]
            if self._is_mended(signal, reader) or reader.is_asset:
                continue
            if copies:
                self._follow_star(signal, reader, copies)
            elif opaque:
                self._cross_gap(signal, reader)

    def _follow_star(self, signal: Signal, reader: Reader, copies: list[int]) -> None:
        """A `select *` hands a change of shape on, unless its result has to fit something."""
        if reader.takes_any_shape:
            for target in [NOTHING] if signal.state == "add" else copies:
                self._reach(signal, reader, "schema", signal.state, target)
            if signal.state != "rename" and reader.output_id:
                self._stars.append((self._hops, signal, reader, copies))
        elif signal.state != ("add" if reader.names_columns else "rename"):
            self._reach(signal, reader, "breaks", "failing")

    def _break_uneven_unions(self) -> None:
        """A copy with a second source is a column of a UNION, which fails unless every branch changes."""
        stars, self._stars = self._stars, []
        sources = self.readers.sources_of({column for *_, copies in stars for column in copies})
        for self._hops, signal, reader, copies in stars:
            branches = {
                Signal(dataset_id if signal.state == "add" else column_id, dataset_id, signal.state)
                for copy in copies
                for column_id, dataset_id in sources[reader.claim_id, copy]
            }
            if not branches <= self.came_from.keys():
                self._reach(signal, reader, "breaks", "failing")

    def _cross_gap(self, signal: Signal, reader: Reader) -> None:
        """The reader depends on the dataset, but nothing says on which columns."""
        if reader.output_id == signal.dataset_id or self._is_mended(signal, reader):
            return
        if reader.is_asset and signal.state == "failing":
            self._reach(signal, reader, "blocked", "failing")
        elif reader.is_asset:
            reshaped = signal.state in (*_CHANGES_SHAPE, "retype")
            self._reach(signal, reader, "schema" if reshaped else "values", "touched")
        else:
            self._reach(signal, reader, "unknown", "unknown").reason = reader.gap or UNCERTAIN_COLUMNS

    def _is_mended(self, signal: Signal, reader: Reader) -> bool:
        return signal.state in _CHANGES_SHAPE and reader.job_id in self._edited

    def _reach(
        self, via: Signal, reader: Reader, verdict: Verdict, state: State, target: int = NOTHING
    ) -> Hit:
        """Note the verdict, and send the state on from the reader's output, or from its column `target`."""
        hit = self._note(via, reader, verdict)
        if output := reader.output_id:
            if target and target != output:
                hit.columns.add(target)
            self._send(via, Signal(target or output, output, state), self._hops + 1)
        elif verdict == "breaks" and reader.job_kind == "test":
            self._block_behind_test(via, reader)
        return hit

    def _note(self, via: Signal, reader: Reader, verdict: Verdict, hops: int | None = None) -> Hit:
        hit = self.hits.get((reader.claim_id, verdict))
        hops = hops or self._hops
        if hit is None:
            hit = self.hits[reader.claim_id, verdict] = Hit(hops, via)
        elif hops < hit.hops:
            hit.hops, hit.via = hops, via
        hit.causes |= self._causes[via]
        return hit

    def _send(self, via: Signal, signal: Signal, hops: int) -> None:
        known = self._causes.get(signal, 0)
        if (causes := known | self._causes[via]) != known:
            self._causes[signal] = causes
            self.came_from.setdefault(signal, via)
            self._waiting[hops].add(signal)

    def _block_behind_test(self, via: Signal, test: Reader) -> None:
        """`dbt build` skips the models that come after all that a failed test reads."""
        tested = self.readers.inputs_of(test.claim_id)
        depth = 1 if len(tested) == 1 else None
        walks = [walk(self._lens, [Place.of_dataset(each)], "downstream", depth=depth) for each in tested]
        behind = set.intersection(
            *({place.id for place, hops in each.hops.items() if hops} for each in walks)
        )
        distance = {place.id: hops for place, hops in walks[tested.index(via.dataset_id)].hops.items()}
        feeding = {link.source.id for each in walks for link in each.links if link.target.id in behind}
        self.readers.load(feeding - behind, ())
        for dataset_id in feeding - behind:
            for claim_id in self.readers.of_dataset[dataset_id]:
                reader = self.readers.claims[claim_id]
                if reader.scope_id == test.scope_id and reader.output_id in behind:
                    hops = self._hops - 1 + distance[reader.output_id]
                    self._note(via, reader, "blocked", hops)
                    self._send(via, Signal(reader.output_id, reader.output_id, "failing"), hops + 1)


def _names_it(uses: list[Use]) -> bool:
    return any(relation == "reference" for _, relation, _ in uses)


def _copies(uses: list[Use]) -> list[int]:
    return [target for target, relation, _ in uses if relation == "direct"]
