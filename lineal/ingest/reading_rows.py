"""Writes readings in batches."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection

from lineal.ingest.reading import Reading
from lineal.store import bulk
from lineal.store.tables import metadata

_ROWS_PER_BATCH = 4000


class ReadingWriter:
    def __init__(self, connection: Connection, stored_ids: Iterable[int] = ()) -> None:
        self._connection = connection
        self._stored_ids = set(stored_ids)
        self._rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)

    def add(self, reading: Reading, borrowed: Iterable[int]) -> None:
        # SQL with a newly rendered date comes to the same reading again.
        if reading.id not in self._stored_ids:
            self._stored_ids.add(reading.id)
            for table, rows in reading.rows.items():
                self._rows[table] += rows
        self._rows["borrowings"] += [(dataset_id, reading.id) for dataset_id in borrowed]
        reading.rows = {}
        if sum(map(len, self._rows.values())) > _ROWS_PER_BATCH:
            self.flush()

    def flush(self) -> None:
        for table, rows in self._rows.items():
            bulk.insert_new(self._connection, metadata.tables[table], dict.fromkeys(rows))
        self._rows.clear()
