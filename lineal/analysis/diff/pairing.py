"""Pairs the jobs of two sides, and keeps those that were edited."""

import re
from dataclasses import replace

from lineal.analysis.diff.sides import Job, Side
from lineal.errors import InputError
from lineal.model.reasons import NOT_COMPILED

Pair = tuple[Job | None, Job | None]
_LITERALS = re.compile(r"'(?:[^']|'')*'|\b\d+(?:\.\d+)?\b|\b(?:true|false)\b", re.IGNORECASE)


def edited_pairs(base: Side, head: Side, *, from_store: bool, retargeted: set[str]) -> list[Pair]:
    """Also gives an unedited job the other side's SQL where its own was not compiled."""
    pairs: list[Pair] = []
    for key, new in head.jobs.items():
        old = base.jobs.get(key)
        if old and from_store:
            _share_working_dir(old, new)
        if old and old.digest and old.digest == new.digest:
            _share_sql(old, new)
            # Stored SQL was rendered with the variables of a run, and says nothing of the code's defaults.
            if from_store or not _renders_anew(old, new, key[0] in retargeted):
                continue
        elif old and old.lineage == new.lineage and not (old.digest or new.digest):
            continue
        _check_compiled(new, "HEAD")
        if old and not from_store:
            _check_compiled(old, "BASE")
        pairs.append((old, new))
    return pairs + [(old, None) for key, old in base.jobs.items() if key not in head.jobs]


def _share_sql(old: Job, new: Job) -> None:
    for job, other in ((old, new), (new, old)):
        if other.lineage.statements and job.lineage.reason == NOT_COMPILED:
            job.report = replace(job.report, lineage=other.lineage)


def _share_working_dir(old: Job, new: Job) -> None:
    """A relative path in scanned code means the file that it meant in the job's runs."""
    if folder := next((each.working_dir for each in old.lineage.statements if each.working_dir), None):
        statements = [replace(each, working_dir=folder) for each in new.lineage.statements]
        new.report = replace(new.report, lineage=replace(new.lineage, statements=statements))


def _renders_anew(old: Job, new: Job, retargeted: bool) -> bool:
    """Whether the same source gives other SQL for a reason that counts, such as a changed variable."""
    before, after = old.lineage, new.lineage
    if before == after or before.reason == NOT_COMPILED:
        return False
    if not retargeted and all(each.variant != "incremental" for each in before.statements + after.statements):
        return True
    # A template may branch on the target, or on whether its table exists. Only values tell of more.
    old_sql, new_sql = (";".join(each.sql for each in side.statements) for side in (before, after))
    return old_sql != new_sql and _LITERALS.sub("", old_sql) == _LITERALS.sub("", new_sql)


def _check_compiled(job: Job, side: str) -> None:
    if job.lineage.reason == NOT_COMPILED and job.declared_outputs:
        raise InputError(
            f"{job.report.name} was edited, but {side} holds no compiled SQL for it. "
            "Run `dbt compile` without --select, then compare again."
        )
