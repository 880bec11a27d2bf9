"""Processes that resolve SQL while this one writes. Needs neither the store's libraries nor the parser."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from importlib import import_module
from typing import Self

from lineal.ingest.names import dataset_of
from lineal.ingest.reading import Reading
from lineal.ingest.reports import Key, Report, reports_of
from lineal.model.observation import Observation

WORTH_A_POOL = 100
_REPORTS_A_WORKER = 250
"""Resolving them takes about as long as loading the parser, which each worker must."""
_MOST_WORKERS = 8
"""Past this, writing the store is the slower part."""
_WORTH_SHARING = 8
_MOST_AT_ONCE = 24

NamesOf = Callable[[int, float], Sequence[str] | None]
"""The columns of the dataset with an id, at a time."""


class Workers:
    def __init__(self) -> None:
        self._most = min(usable_cores(), _MOST_WORKERS)
        self._pool: ProcessPoolExecutor | None = None
        self._given: dict[Key, tuple[Future[list[Reading]], int]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def get_ready_for(self, count: int) -> None:
        """Start, if that many reports with SQL are worth processes. They load the parser meanwhile."""
        if not self._pool and self._most > 1 and count >= WORTH_A_POOL:
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            size = min(self._most, max(count // _REPORTS_A_WORKER, 1))
            self._pool = ProcessPoolExecutor(size, context, start_worker)
            self._pool.submit(_load_parser)

    def read_ahead(self, observation: Observation, mask_key: bytes) -> None:
        """Give the workers that are ready what the observation's catalog settles, with no store to ask."""
        if self._pool:
            tables = ((dataset_of(each.ref), each.columns) for each in observation.datasets if each.columns)
            catalog = {table.id: list(table.by_name(columns)) for table, columns in tables}
            reports = reports_of(observation, mask_key)
            settled = [report for report in reports if report.known_inputs <= catalog.keys()]
            self._give(settled[: 2 * _REPORTS_A_WORKER], lambda dataset_id, _: catalog.get(dataset_id))

    def guesses(self, reports: list[Report], names_of: NamesOf) -> Iterator[Reading | None]:
        """One for each report, or none where no worker had it or its worker died.

        A worker knows only the tables that the source named; SQL may read others.
        """
        new = [report for report in reports if report.key not in self._given]
        if len(new) >= _WORTH_SHARING:
            self._give(new, names_of)
        for report in reports:
            future, place = self._given.pop(report.key, (None, 0))
            yield future.result()[place] if future and not future.exception() else None

    def _give(self, reports: list[Report], names_of: NamesOf) -> None:
        if not self._pool:
            return
        size = min(len(reports) // _WORTH_SHARING + 1, _MOST_AT_ONCE)
        for start in range(0, len(reports), size):
            part = reports[start : start + size]
            schemas = [{key: names_of(key, each.at) for key in each.known_datasets} for each in part]
            with suppress(BrokenExecutor):
                future = self._pool.submit(_read, part, schemas)
                self._given |= {report.key: (future, place) for place, report in enumerate(part)}


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_worker() -> None:
    # Frozen, the parent's objects are neither scanned nor copied by this garbage collector.
    gc.freeze()
    # Ctrl-C in the middle of an answer would leave the parent waiting for the rest of it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """An orphan would wait for ever, and keep the parent's transaction open on PostgreSQL."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _load_parser() -> None:
    import_module("lineal.sql.script")


def _read(reports: list[Report], schemas: list[dict[int, Sequence[str] | None]]) -> list[Reading]:
    return [report.read(known.get) for report, known in zip(reports, schemas, strict=True)]
