"""The ids of a scope's jobs and runs."""

from lineal.store.ids import id_of


def job_id_of(scope_id: int, key: str) -> int:
    return id_of("job", scope_id, key)


def run_id_of(scope_id: int, key: str) -> int:
    return id_of("run", scope_id, key)
