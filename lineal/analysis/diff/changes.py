"""An edit as the analysis knows it, before it is put into words."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal, NamedTuple

from lineal.analysis.impact import ProposedChange
from lineal.analysis.walk import Place
from lineal.ingest.names import Dataset
from lineal.model import identity
from lineal.model.diff import Edit, EditKind
from lineal.model.impact import ChangeKind
from lineal.store.ids import column_id, id_of

HarmKind = Literal["breaks", "values", "unknown"]
_PROPOSED: dict[EditKind, ChangeKind] = {
    "added": "add",
    "removed": "drop",
    "renamed": "rename",
    "retyped": "retype",
    "logic": "logic",
    "rows": "rows",
}


def name_of(dataset: Dataset) -> str:
    return identity.full_name(dataset.instance, dataset.parts)


class Harm(NamedTuple):
    """What an edit does to one job, where that job's lineage does not show it."""

    job_id: int
    output: Dataset
    column: str
    kind: HarmKind


@dataclass(eq=False)
class Change:
    dataset: Dataset
    """Where it is itself renamed, under its old name."""
    column: str | None
    kind: EditKind
    before: str | None = None
    after: str | None = None
    fingerprint: bytes = b""
    """Tells edits apart where their wording does not."""
    path: str | None = None
    sources_before: frozenset[Place] = frozenset()
    """With `sources_after`: the columns whose values flow into `column`."""
    sources_after: frozenset[Place] = frozenset()
    harms: list[Harm] = field(default_factory=list)

    @property
    def old_column(self) -> str | None:
        return self.before if self.column and self.kind == "renamed" else self.column

    @property
    def cause(self) -> str:
        return ".".join(filter(None, (name_of(self.dataset), self.old_column)))

    @property
    def proposed(self) -> Iterator[ProposedChange]:
        for harm in self.harms:
            source = self.stand_in(harm).id
            place = Place(column_id(source, harm.column), source)
            yield ProposedChange(place, "logic" if harm.kind == "values" else "drop", self.cause)
        # A new table changes nothing that was there, and logic whose harms are known does no more.
        if not ((self.kind == "added" and not self.column) or (self.kind == "logic" and self.harms)):
            own = column_id(self.dataset.id, self.old_column) if self.old_column else self.dataset.id
            yield ProposedChange(Place(own, self.dataset.id), _PROPOSED[self.kind], self.cause)

    def stand_in(self, harm: Harm) -> Dataset:
        """A namesake of the dataset that only the harmed job reads, so that no other reader is accused."""
        return self.dataset._replace(id=id_of(self.dataset.id, harm.job_id, harm.output.id, harm.kind))

    def edit(self) -> Edit:
        is_new_name = self.kind == "renamed" and not self.column
        dataset = self.after if is_new_name and self.after else name_of(self.dataset)
        texts = (self.before, self.after) if self.kind in ("renamed", "retyped") else ()
        digest = sha256(repr((self.cause, self.column, self.kind, texts, self.fingerprint)).encode())
        return Edit(
            dataset=dataset,
            column=self.column,
            kind=self.kind,
            before=self.before,
            after=self.after,
            digest=digest.hexdigest()[:32],
            cause=self.cause,
            path=self.path,
        )
