"""Answers the resolver's questions about columns during one ingest."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from lineal.ingest.reading import Reading, columns_digest
from lineal.ingest.schema_versions import Measurement
from lineal.store.schema_history import SchemaHistory, load_histories, load_versions


class SchemaBook:
    """Prefers what the observation brought, then what its earlier jobs built, then the store."""

    def __init__(self, connection: Connection, environment: str) -> None:
        self._connection = connection
        self._environment = environment
        self._supplied: dict[int, tuple[float, list[str]]] = {}
        self._inferred: dict[int, list[str]] = {}
        self._histories: dict[int, SchemaHistory] = {}

    def supply(self, schemas: list[Measurement], now: float) -> None:
        """A catalog that was left over from earlier gives way to what the store has seen since."""
        histories = load_versions(self._connection, {each.dataset.id for each in schemas if each.at < now})
        for each in schemas:
            at, columns = each.at, each.columns or []
            for version in histories.get(each.dataset.id, ()):
                if version.since <= now and version.last_seen > at:
                    at, columns = version.last_seen, version.columns
            self._supplied[each.dataset.id] = at, [column.name for column in columns]

    def is_supplied(self, dataset_id: int) -> bool:
        return dataset_id in self._supplied

    def is_settled(self, dataset_id: int, at: float) -> bool:
        """Whether the observation's catalog outweighs whatever SQL built the dataset at that time."""
        return dataset_id in self._supplied and self._supplied[dataset_id][0] >= at

    def preload(self, dataset_ids: Collection[int]) -> None:
        missing = set(dataset_ids) - self._histories.keys() - self._supplied.keys()
        self._histories |= load_histories(self._connection, missing, self._environment)

    def names(self, dataset_id: int, at: float) -> Sequence[str] | None:
        if dataset_id in self._inferred:
            return self._inferred[dataset_id]
        if dataset_id in self._supplied:
            return self._supplied[dataset_id][1]
        columns = self._history(dataset_id).columns_at(at)
        return list(columns) if columns else None

    def learn(self, reading: Reading, at: float, was_built: bool) -> None:
        """Let later jobs see the columns that this one gives its outputs, unless a catalog knows better."""
        for dataset_id, (names, replaces_schema) in reading.definitions.items():
            if dataset_id in self._supplied:
                read_at: float | None = self._supplied[dataset_id][0]
            else:
                versions = self._history(dataset_id).versions
                read_at = versions[-1].last_seen if versions else None
            if read_at is None or (was_built and replaces_schema and read_at < at):
                self._inferred[dataset_id] = names

    def still_holds(self, lookups: dict[int, int], at: float) -> bool:
        return all(columns_digest(self.names(dataset, at)) == digest for dataset, digest in lookups.items())

    def _history(self, dataset_id: int) -> SchemaHistory:
        if dataset_id not in self._histories:
            self._histories |= load_histories(self._connection, [dataset_id], self._environment)
        return self._histories[dataset_id]
