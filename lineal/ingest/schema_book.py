"""Answers the resolver's questions about columns during one ingest."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from lineal.ingest.reading import Reading, columns_digest
from lineal.ingest.schema_versions import Measurement
from lineal.store.schema_history import SchemaHistory, Version, load_histories


class StoredSchemas(dict[int, SchemaHistory]):
    """An environment's schema histories, by dataset, read from the store when first needed."""

    def __init__(self, connection: Connection, environment: str) -> None:
        self._connection = connection
        self._environment = environment
        self._expected: set[int] = set()

    def expect(self, dataset_ids: Iterable[int]) -> None:
        """These are read along with the next one that is needed."""
        self._expected.update(dataset_ids)

    def __missing__(self, dataset_id: int) -> SchemaHistory:
        wanted, self._expected = {dataset_id, *self._expected.difference(self)}, set()
        self.update(load_histories(self._connection, wanted, self._environment))
        return self[dataset_id]


class SchemaBook:
    """Prefers what one observation brought, then what its earlier jobs built, then the store."""

    def __init__(self, stored: StoredSchemas) -> None:
        self.stored = stored
        self._supplied: dict[int, tuple[float, list[str]]] = {}
        self._inferred: dict[int, list[str]] = {}

    def supply(self, schemas: list[Measurement], now: float, versions: dict[int, list[Version]]) -> None:
        """A catalog that was left over from earlier gives way to what the store has seen since."""
        for each in schemas:
            at, columns = each.at, each.columns or []
            for version in versions[each.dataset.id] if each.at < now else ():
                if version.since <= now and version.last_seen > at:
                    at, columns = version.last_seen, version.columns
            self._supplied[each.dataset.id] = at, [column.name for column in columns]

    def borrowed(self, dataset_ids: Iterable[int]) -> list[int]:
        """Those whose columns the observation did not bring."""
        return [each for each in dataset_ids if each not in self._supplied]

    def is_settled(self, dataset_id: int, at: float) -> bool:
        """Whether the observation's catalog outweighs whatever SQL built the dataset at that time."""
        return dataset_id in self._supplied and self._supplied[dataset_id][0] >= at

    def names(self, dataset_id: int, at: float) -> Sequence[str] | None:
        if dataset_id in self._inferred:
            return self._inferred[dataset_id]
        if dataset_id in self._supplied:
            return self._supplied[dataset_id][1]
        columns = self.stored[dataset_id].columns_at(at)
        return list(columns) if columns else None

    def learn(self, reading: Reading, at: float, was_built: bool) -> None:
        """Let later jobs see the columns that this one gives its outputs, unless a catalog knows better."""
        for dataset_id, (names, replaces_schema) in reading.definitions.items():
            if dataset_id in self._supplied:
                read_at: float | None = self._supplied[dataset_id][0]
            else:
                versions = self.stored[dataset_id].versions
                read_at = versions[-1].last_seen if versions else None
            if read_at is None or (was_built and replaces_schema and read_at < at):
                self._inferred[dataset_id] = names

    def still_holds(self, lookups: dict[int, int], at: float) -> bool:
        return all(columns_digest(self.names(dataset, at)) == digest for dataset, digest in lookups.items())
