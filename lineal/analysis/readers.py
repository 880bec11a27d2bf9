"""Who reads a column or a dataset, and how. Fetched in bulk, and each only once."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import select

from lineal.analysis.lens import Lens, held
from lineal.analysis.walk import Place
from lineal.model import identity
from lineal.store.ids import NOTHING
from lineal.store.keys import one_of
from lineal.store.tables import claims, column_edges, columns, dataset_edges, datasets, jobs, spans

TEST_KINDS = ("test", "freshness")

_tables, _edges = dataset_edges.c, column_edges.c
_OF_DATASETS = held(select(_tables.source_id, _tables.claim_id, _tables.opaque), _tables.claim_id).where(
    one_of(_tables.source_id)
)
_OF_COLUMNS = held(
    select(_edges.source_id, _edges.claim_id, _edges.target_id, _edges.relation, _edges.subtype),
    _edges.claim_id,
).where(one_of(_edges.source_id))
_IS_ASSET = datasets.c.instance.is_not_distinct_from(identity.ASSETS) & (jobs.c.kind != "task")
_TAKES_ANY_SHAPE = claims.c.replaces_schema | (claims.c.output_id == NOTHING) | (jobs.c.kind == "connector")
_READERS = (
    held(select(claims.c.id, spans.c.job_id), claims.c.id)
    .add_columns(jobs.c.kind, jobs.c.scope_id, claims.c.output_id, _IS_ASSET)
    .add_columns(claims.c.defines.is_not(None), _TAKES_ANY_SHAPE, claims.c.gap)
    .join(jobs, jobs.c.id == spans.c.job_id)
    .outerjoin(datasets, datasets.c.id == claims.c.output_id)
    .where(one_of(claims.c.id))
)


class Reader(NamedTuple):
    """One job's claim about one output."""

    claim_id: int
    job_id: int
    job_kind: str
    scope_id: int
    output_id: int
    """NOTHING for a job that only reads."""
    is_asset: bool
    """The output is a dashboard or the like, and not just the name of a task's outlet."""
    names_columns: bool
    """The output's columns go by the query's names, and are not filled by position."""
    takes_any_shape: bool
    """The output is made anew, or there is none, so no existing columns have to be matched."""
    gap: str | None

    @property
    def is_test(self) -> bool:
        return self.job_kind in TEST_KINDS


Use = tuple[int, str, str]
"""A column edge seen from its source: target, relation and subtype. There are too many for a class."""


class Readers:
    def __init__(self, lens: Lens) -> None:
        self._lens = lens
        self.claims: dict[int, Reader] = {}
        self.of_dataset: dict[int, dict[int, bool]] = {}
        """The claims that read each dataset, and whether they do so opaquely."""
        self.opaque: dict[int, list[int]] = defaultdict(list)
        self.of_column: dict[int, dict[int, list[Use]]] = {}
        """The uses of each column, by claim."""

    def load(self, dataset_ids: Iterable[int], column_ids: Iterable[int]) -> None:
        found = self._load_datasets(set(dataset_ids).difference(self.of_dataset))
        found |= self._load_columns(set(column_ids).difference(self.of_column))
        self.claims |= {
            row[0]: Reader(*row) for row in self._lens.rows(_READERS, found.difference(self.claims))
        }

    def columns_of(self, dataset_id: int) -> dict[int, str]:
        """The names of the dataset's columns that any job has ever used. Loads their uses."""
        query = select(columns.c.id, columns.c.name).order_by(columns.c.name)
        names = dict(self._lens.fetch(query, columns.c.dataset_id, [dataset_id]))
        self.load((), names)
        return names

    def sources_of(self, column_ids: Collection[int]) -> dict[tuple[int, int], list[Place]]:
        """The direct sources of these columns, by claim and column."""
        query = select(_edges.claim_id, _edges.target_id, _edges.source_id, columns.c.dataset_id)
        query = query.join(columns, columns.c.id == _edges.source_id).where(_edges.relation == "direct")
        sources = defaultdict(list)
        for claim_id, target, *source in self._lens.fetch(query, _edges.target_id, column_ids):
            sources[claim_id, target].append(Place(*source))
        return sources

    def inputs_of(self, claim_id: int) -> list[int]:
        query = select(dataset_edges.c.source_id).where(dataset_edges.c.claim_id == claim_id)
        return list(self._lens.connection.scalars(query))

    def _load_datasets(self, wanted: set[int]) -> set[int]:
        self.of_dataset |= {dataset_id: {} for dataset_id in wanted}
        found = set()
        for source, claim_id, opaque in self._lens.rows(_OF_DATASETS, wanted):
            found.add(claim_id)
            self.of_dataset[source][claim_id] = opaque
            if opaque:
                self.opaque[source].append(claim_id)
        return found

    def _load_columns(self, wanted: set[int]) -> set[int]:
        self.of_column |= {column_id: {} for column_id in wanted}
        found = set()
        for source, claim_id, target, relation, subtype in self._lens.rows(_OF_COLUMNS, wanted):
            found.add(claim_id)
            self.of_column[source].setdefault(claim_id, []).append((target, relation, subtype))
        return found
