"""Checks JSON against the observation format."""

from functools import cache

from pydantic import TypeAdapter, ValidationError

from lineal.errors import InputError
from lineal.model.observation import FORMAT_VERSION, Lineage, Observation

MAX_OBSERVATION_BYTES = 1 << 30
"""A 5,000-model dbt project makes about a twentieth of this."""
_LATEST_TIME = 5e10


def parse_observation(content: bytes) -> Observation:
    try:
        observation = _observations().validate_json(content)
    except ValidationError as error:
        # The values stay out of the message: they may be SQL with secrets in it.
        fault = error.errors(include_input=False)[0]
        raise InputError(f"{'.'.join(map(str, fault['loc'])) or 'content'}: {fault['msg']}") from None
    if observation.version > FORMAT_VERSION:
        raise InputError(f"format {observation.version} is from a newer Lineal; upgrade this one")
    runs = [job.run for job in observation.jobs if job.run]
    times = [
        observation.at,
        *(job.lineage.at for job in observation.jobs if job.lineage),
        *(time for run in runs for time in (run.started_at, run.ended_at)),
        *(time for report in observation.datasets for time in (report.at, report.loaded_at)),
    ]
    if not all(time is None or abs(time) < _LATEST_TIME for time in times):
        raise InputError("a time is not in seconds since the epoch")
    return observation


def parse_lineage(content: str) -> Lineage:
    return _lineages().validate_json(content)


@cache
def _observations() -> TypeAdapter[Observation]:
    return TypeAdapter(Observation)


@cache
def _lineages() -> TypeAdapter[Lineage]:
    return TypeAdapter(Lineage)
