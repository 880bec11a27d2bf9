"""Changes of code: when each first ran, what it computes differently, and its diff."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sqlalchemy import func, select

from lineal.analysis.diff.literals import MASKED, RENDERED
from lineal.analysis.diff.production import Production, stored_job
from lineal.analysis.diff.products import own_name, product_of
from lineal.analysis.diff.sides import Job
from lineal.analysis.incidents.clues import Clue, Role
from lineal.analysis.incidents.history import History
from lineal.ingest.literals import Mask
from lineal.ingest.names import Dataset
from lineal.ingest.schema_book import StoredSchemas
from lineal.sql.fingerprints.differences import Difference, differences
from lineal.store import bulk
from lineal.store.ids import NOTHING
from lineal.store.tables import codes, launches, readings, scopes, sightings

_NAMED_COLUMNS = 4
_TEMPLATED = re.compile(rf"\{{[{{%](?![-\s]*(?:ref|source|config)\b)[^{{}}]*|{MASKED.pattern}")


@dataclass
class Edit:
    job_id: int
    at: float
    before: Any
    after: Any
    """With `before`: rows of `sightings`, with their `code_id`."""
    run_id: int


def find_edits(history: History) -> dict[int, list[Edit]]:
    """By job, oldest first. Code that was only read counts unless the job has runs to show what ran."""
    lens, seen = history.lens, sightings.c
    earlier = sightings.alias()
    last_before = select(func.max(earlier.c.at)).where(
        earlier.c.job_id == seen.job_id, earlier.c.from_run == seen.from_run, earlier.c.at < history.since
    )
    query = select(seen.job_id, seen.at, seen.reading_id, seen.from_run, readings.c.code_id)
    query = query.join(readings, readings.c.id == seen.reading_id).order_by(seen.job_id, seen.at)
    query = query.where(readings.c.code_id != NOTHING, seen.at <= history.until)
    by_job = defaultdict(list)
    for row in lens.fetch(
        query.where(seen.at >= func.coalesce(last_before.scalar_subquery(), 0)), seen.job_id, history.jobs
    ):
        by_job[row.job_id].append(row)
    edits = defaultdict(list)
    for job_id, rows in by_job.items():
        for before, after in pairwise([row for row in rows if row.from_run] or rows):
            if before.code_id != after.code_id and after.at >= history.since:
                ran = (run for run in history.runs[job_id] if run.ended_at >= after.at)
                run_id = next((run.id for run in ran if run.code_id == after.code_id), NOTHING)
                edits[job_id].append(Edit(job_id, after.at, before, after, run_id))
    return edits


class EditReader:
    def __init__(self, history: History) -> None:
        self._history = history
        self._lens = history.lens
        self._production = Production(history.lens)
        self._edits = find_edits(history)
        sides = [side for each in self._edits.values() for edit in each for side in (edit.before, edit.after)]
        self._codes = bulk.fetch_by_id(self._lens.connection, codes, {side.code_id for side in sides})
        self._readings = bulk.fetch_by_id(
            self._lens.connection, readings, {side.reading_id for side in sides}
        )
        self._schemas = StoredSchemas(self._lens.connection, self._lens.environment)

    def clues(self, dataset_id: int, columns: Collection[str] | None) -> Iterator[Clue]:
        for job_id in self._history.writers[dataset_id]:
            edits = self._edits.get(job_id, [])
            for edit in edits:
                role, effect = _effect(self._differences(edit, dataset_id), columns)
                if role == "edit" and edits[0].before.code_id == edits[-1].after.code_id:
                    role, effect = "past", f"{effect}; the code is back as it was"
                text = f"the code of {self._history.jobs[job_id].name} changed{effect}"
                yield Clue("code", role, edit.at, text, edit.run_id, diff=self._diff(edit))

    def _differences(self, edit: Edit, dataset_id: int) -> list[Difference] | None:
        """None unless both versions are SQL that can be taken apart."""
        jobs = [self._job(side) for side in (edit.before, edit.after)]
        dataset = next((each for each in jobs[1].outputs if each.id == dataset_id), None)
        if dataset is None:
            return None

        def columns_of(read: Dataset) -> list[str] | None:
            return list(self._schemas[read.id].columns_at(edit.at) or ()) or None

        literals = self._literals(edit, jobs)
        before, after = (product_of(dataset, [job], columns_of, own_name, literals) for job in jobs)
        if not (before.shape and after.shape) or before.code or after.code:
            return None
        found = differences(before.shape, after.shape)
        # What changed may be a setting, such as a unique key, that the SQL does not show.
        is_in_the_sql = jobs[0].lineage.statements != jobs[1].lineage.statements or _only_comments(
            self._diff_lines(edit)
        )
        return found if found or is_in_the_sql else None

    def _literals(self, edit: Edit, jobs: list[Job]) -> Callable[[str], str]:
        """Gives a value one form on both sides, and also all that tags render if none was edited."""
        mask, texts = Mask(self._production.mask_key), self._texts(edit)

        def masked(value: str) -> str:
            return value if MASKED.fullmatch(value) else mask(value)

        sqls = ("".join(each.sql for each in job.lineage.statements) for job in jobs)
        # A task's stored template has its quoted tags masked, as values that its SQL lacks.
        old, new = (
            [tag for tag in _TEMPLATED.findall(text) if tag not in sql]
            for text, sql in zip(texts, sqls, strict=True)
        )
        if texts[0] == texts[1] or old != new:
            return masked
        written = {masked(piece) for text in texts for piece in text.split("'")}
        return lambda value: RENDERED if MASKED.fullmatch(value) and value not in written else masked(value)

    def _texts(self, edit: Edit) -> list[str]:
        stored = (self._codes.get(side.code_id) for side in (edit.before, edit.after))
        return [(code and code.text) or "" for code in stored]

    def _job(self, side: Any) -> Job:
        return stored_job(self._readings[side.reading_id].lineage)

    def _diff(self, edit: Edit) -> str | None:
        own = select(scopes.c.dag_id).where(scopes.c.id == self._history.jobs[edit.job_id].scope_id)
        query = own.union(select(launches.c.dag_id).where(launches.c.job_id == edit.job_id))
        dags = list(filter(None, self._lens.connection.scalars(query)))
        if dags and not any(map(self._lens.rights.may_read_code, dags)):
            return None
        return "\n".join(self._diff_lines(edit)) or None

    def _diff_lines(self, edit: Edit) -> list[str]:
        sides = edit.before, edit.after
        stored = [self._codes.get(side.code_id) for side in sides]
        texts = self._texts(edit)
        if texts[0] == texts[1]:
            # A macro changed, or the Python around the SQL.
            texts = [";\n".join(each.sql for each in self._job(side).lineage.statements) for side in sides]
        paths = [(code and code.path) or self._history.jobs[edit.job_id].name for code in stored]
        old, new = (text.splitlines() for text in texts)
        return list(difflib.unified_diff(old, new, paths[0], paths[1], lineterm="", n=2))


def _only_comments(diff: list[str]) -> bool:
    changed = [line[1:].strip() for line in diff[2:] if line.startswith(("+", "-"))]
    return bool(changed) and all(not line or line.startswith(("--", "/*", "{#")) for line in changed)


def _effect(found: list[Difference] | None, columns: Collection[str] | None) -> tuple[Role, str]:
    if found is None:
        return "edit", ""
    if not found:
        return "aside", ", but not what it computes"
    on_path = [each for each in found if _bears_on(each, columns)]
    names = list(dict.fromkeys(each.column or "which rows it gives" for each in on_path or found))
    more = f" and {len(names) - _NAMED_COLUMNS} more" if len(names) > _NAMED_COLUMNS else ""
    return "edit" if on_path else "aside", f": {', '.join(names[:_NAMED_COLUMNS])}{more}"


def _bears_on(difference: Difference, columns: Collection[str] | None) -> bool:
    if difference.column is None:
        return True
    names = {difference.column, *([difference.before] if difference.kind == "renamed" else [])}
    return difference.kind != "added" and (
        columns is None or any(str(name).lower() in columns for name in names)
    )
