"""The ids of scopes, and of their jobs, code and runs."""

from lineal.model.observation import JobReport
from lineal.settings import DEFAULT_ENVIRONMENT
from lineal.store.ids import NOTHING, id_of


def scope_id_of(key: str, declared_environment: str | None) -> int:
    # Saying `prod` aloud must not make a second copy of the jobs that were in it by default.
    return id_of("scope", key, declared_environment or DEFAULT_ENVIRONMENT)


def job_id_of(scope_id: int, key: str) -> int:
    return id_of("job", scope_id, key)


def code_id_of(job_id: int, job: JobReport) -> int:
    return id_of("code", job_id, job.code.digest) if job.code else NOTHING


def run_id_of(scope_id: int, key: str) -> int:
    return id_of("run", scope_id, key)
