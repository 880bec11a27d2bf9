"""Processes that resolve SQL while this one writes. Needs neither the store's libraries nor the parser."""

import gc
import multiprocessing
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Self

from lineal.ingest.reading import Reading
from lineal.ingest.reports import Report
from lineal.ingest.statement_claims import resolve_statement
from lineal.model.observation import Lineage, Statement

WORTH_A_POOL = 100
_STATEMENTS_A_WORKER = 250
"""Resolving them takes about as long as loading the parser, which each worker must."""
_MOST_WORKERS = 8
"""Past this, writing the store is the slower part."""
_WORTH_SHARING = 8

Schemas = dict[int, Sequence[str] | None]


class Workers:
    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._most = min(cores, _MOST_WORKERS)
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def get_ready_for(self, lineages: Iterable[Lineage]) -> None:
        """Start, if there is enough SQL. The workers load the parser while the caller goes on."""
        statements = [statement for lineage in lineages for statement in lineage.statements]
        if self._pool or self._most == 1 or len(statements) < WORTH_A_POOL:
            return
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        count = min(self._most, max(len(statements) // _STATEMENTS_A_WORKER, 1))
        self._pool = ProcessPoolExecutor(count, context, _load_parser, (statements[0].instance,))
        # Processes start with the first task.
        self._pool.submit(int)

    def would_take(self, count: int) -> bool:
        return bool(self._pool) and count >= _WORTH_SHARING

    def read(self, reports: list[Report], schemas: list[Schemas]) -> Iterator[Reading]:
        assert self._pool
        return self._pool.map(_read, reports, schemas, chunksize=min(len(reports) // _WORTH_SHARING, 16))


def _load_parser(instance: str) -> None:
    # Frozen, the parent's objects are neither scanned nor copied by a worker's garbage collector.
    gc.freeze()
    resolve_statement(Statement("select 1", instance), lambda _: None, None)


def _read(report: Report, schemas: Schemas) -> Reading:
    return report.read(schemas.get)
