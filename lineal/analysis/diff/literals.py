"""Hides string literals, which may be secrets, in ways that leave two sides comparable."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import blake2b

from lineal.analysis.diff.sides import Job
from lineal.ingest.literals import Mask
from lineal.ingest.statement_claims import resolve_statement
from lineal.model import identity
from lineal.model.observation import Observation
from lineal.sql.masking import mask_template

RENDERED = "(rendered)"
MASKED = re.compile(r"\*\*\*[0-9a-f]{6}")
"""As the store hides a value."""
SEALED = re.compile(r"\*\*\*[0-9a-f]{4}\b")
"""As a scanned state does."""
_MOMENT = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)([T ]?\d\d:?\d\d:?\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?)?")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_RECENT_SECONDS = 2 * 86400


class Literals:
    """Masks as the store does, and gives all that the moment or the target rendered one value."""

    def __init__(self, key: bytes, jobs: list[Job]) -> None:
        self._mask = Mask(key, "\n".join(job.source for job in jobs))
        self._times = [job.observation.at for job in jobs]
        self._targets = {
            name.lower()
            for job in jobs
            for name in (
                job.observation.scope.target,
                *job.observation.scope.key.rpartition("/")[2].split("."),
            )
            if name and job.observation.scope.family
        }
        self._sealed = {
            found for job in jobs for each in job.lineage.statements for found in SEALED.findall(each.sql)
        }

    def __call__(self, value: str) -> str:
        if value == RENDERED or value in self._sealed or MASKED.fullmatch(value):
            return value
        # What one side has only sealed is compared sealed.
        if self._sealed and _seal(value) in self._sealed:
            return _seal(value)
        masked = self._mask(value)
        return RENDERED if masked != value and self.is_rendered(value) else masked

    def is_rendered(self, value: str) -> bool:
        if moment := _MOMENT.fullmatch(value):
            with suppress(ValueError):
                day = datetime(int(moment[1]), int(moment[2]), int(moment[3]), 12, tzinfo=UTC).timestamp()
                return any(abs(day - at) <= _RECENT_SECONDS for at in self._times)
        return bool(_UUID.fullmatch(value)) or value.lower() in self._targets


class Sealer:
    """Takes out of a scanned state the literals that the repository does not hold, and SQL's comments."""

    def __init__(self, sources: Iterable[str], portable: Callable[[str], str]) -> None:
        """`portable` takes out of a value what differs from checkout to checkout."""
        self._portable = portable
        self._public = {""}
        for text in sources:
            self._note_source(text)

    def seal(self, observation: Observation) -> None:
        jobs = [Job(observation, report) for report in observation.jobs]
        for job in jobs:
            self._note_source(job.source)
        for job in jobs:
            self._seal_job(job)

    def _note_source(self, text: str) -> None:
        self._public.update([text], text.split("'"), text.split('"'))

    def _seal_job(self, job: Job) -> None:
        literals, statements, code = Literals(b"", [job]), job.lineage.statements, job.report.code

        def mask(value: str) -> str:
            if value in self._public:
                return value
            if _UUID.fullmatch(value):
                # It may as well be a key as an invocation's id.
                return RENDERED
            return value if literals.is_rendered(value) else _seal(self._portable(value))

        for each in statements:
            if each.sql not in self._public:
                each.sql = resolve_statement(each, lambda _: None, mask).masked.sql
        # Python may have put a value into the template.
        if code and code.text and code.text not in self._public:
            dialect = identity.dialect_of(statements[0].instance) if statements else None
            code.text = mask_template(code.text, dialect or "", mask) if code.language == "sql" else None


def _seal(value: str) -> str:
    """Two machines share no key, so the digest is too short to confirm a guess: 1 in 65,536 fits it."""
    return "***" + blake2b(value.encode(errors="replace"), digest_size=2).hexdigest()
