"""The Python API: lets a program say what it read and wrote. Standard library only."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from types import TracebackType
from typing import Self

from lineal.emit import deliver
from lineal.errors import LinealError
from lineal.model.observation import (
    Code,
    ColumnMapping,
    DatasetRef,
    DatasetReport,
    Evidence,
    JobReport,
    Lineage,
    Observation,
    OutputNote,
    Run,
    Scope,
    TaskTry,
)
from lineal.model.reasons import NOT_MAPPED
from lineal.settings import Settings
from lineal.sources.python_values import column_named, columns_of, dataset_named

log = logging.getLogger("lineal")

Sources = Mapping[str, str | Iterable[str]]


@dataclass
class RunningTask:
    """An Airflow task that is being captured in this process."""

    scope: Scope
    run_key: str
    add: Callable[[Lineage], None]


running_task: RunningTask | None = None


def job(name: str, *, owners: Iterable[str] = ()) -> "Job":
    """One run of a job, to use in a `with` block. Inside an Airflow task, it is part of the task's run."""
    return Job(
        name, [owners] if isinstance(owners, str) else list(owners), sys._getframe(1).f_code.co_filename
    )


class Job:
    """Collects reads and writes, and reports them when its block ends. A fault is logged, never raised."""

    def __init__(self, name: str, owners: list[str], file: str) -> None:
        self._name, self._owners, self._file = name, owners, file
        self._started_at = time.time()
        self._inputs: dict[DatasetRef, None] = {}
        self._outputs: dict[DatasetRef, DatasetReport] = {}
        self._sources: dict[DatasetRef, dict[str, list[str]]] = {}
        self._gap: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        is_clean_exit = isinstance(error, SystemExit) and not error.code
        with self._logged("this run"):
            self._report(None if is_clean_exit else error)

    def read(self, name: str | os.PathLike[str], *, database: object = None) -> None:
        """`name` is a path or URI, or a table of `database`, which is a URL or a SQLAlchemy engine."""
        with self._logged("a read"):
            self._inputs[dataset_named(name, database)] = None

    def write(
        self,
        name: str | os.PathLike[str],
        *,
        database: object = None,
        schema: object = None,
        columns: Sources | None = None,
        rows: int | None = None,
    ) -> None:
        """`schema` is the frame that was written; no value in it is read.

        `columns` gives the sources of each column, as `TABLE.COLUMN`. An empty list means a constant.
        """
        with self._logged("all of a write"):
            ref = dataset_named(name, database)
            report = self._outputs.setdefault(ref, DatasetReport(ref))
            if rows is not None:
                report.rows_written = (report.rows_written or 0) + int(rows)
            for column, sources in (columns or {}).items():
                known = self._sources.setdefault(ref, {}).setdefault(str(column), [])
                known += [sources] if isinstance(sources, str) else sources
            if schema is not None:
                report.columns = columns_of(schema) or None

    def _report(self, error: BaseException | None) -> None:
        now, task = time.time(), running_task
        lineage = self._lineage("partial" if error else "complete")
        run_key = task.run_key if task else os.urandom(8).hex()
        reports = list(self._outputs.values())
        for report in reports:
            report.run = run_key
        if task:
            task.add(lineage)
            if any(report.columns or report.rows_written is not None for report in reports):
                deliver(Observation("python", now, task.scope, datasets=reports), Settings.load())
            return
        run = Run(run_key, "failed" if error else "success", run_key, self._started_at, now)
        run.task, run.error = TaskTry.from_environment(), type(error).__name__ if error else None
        name = str(self._name)
        own = JobReport(
            name, name, "job", "Python", self._owners, code=self._code(), run=run, lineage=lineage
        )
        deliver(Observation("python", now, Scope(f"python:{name}", name), [own], reports), Settings.load())

    def _lineage(self, evidence: Evidence) -> Lineage:
        lineage = Lineage(evidence, inputs=list(self._inputs), outputs=list(self._outputs), second_hand=True)
        for target, columns in self._sources.items():
            names = [column.name for column in self._outputs[target].columns or ()]
            note = OutputNote(target, reasons=dict.fromkeys(names, NOT_MAPPED))
            for column, sources in columns.items():
                note.reasons[column] = NOT_MAPPED if sources else "constant"
                with self._logged(f"the sources of {column}"):
                    found = [column_named(source, self._inputs) for source in sources]
                    lineage.mappings += [ColumnMapping(*each, target, column) for each in found]
                    if found:
                        del note.reasons[column]
            lineage.notes.append(note)
        lineage.gap = self._gap
        return lineage

    def _code(self) -> Code | None:
        """An edit to the calling file retires what its earlier version did. A notebook has no such file."""
        file = Path(self._file)
        return (
            Code(blake2b(file.read_bytes(), digest_size=8).hexdigest(), "python") if file.is_file() else None
        )

    @contextmanager
    def _logged(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Other errors may quote a URL with its password.
            cause = error if isinstance(error, LinealError) else f"unexpected {type(error).__name__}"
            log.warning("Lineal did not record %s of %s: %s", what, self._name, cause)
            self._gap = f"{what} could not be recorded"
