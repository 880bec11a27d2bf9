"""Puts the reports of a host whose clock is wrong on the server's clock, since order decides lineage."""

import time
from typing import Annotated

from fastapi import HTTPException, Query

from lineal.model.observation import Observation

TOLERANCE_SECONDS = 30
Seconds = Annotated[float, Query(allow_inf_nan=False, gt=-1e10, lt=1e10)]


async def senders_lag(sent_at: Seconds = 0, lag: Seconds = 0) -> float:
    """How far the sender's clock is behind.

    The sender works that out from the refusal. Here, a request that was merely held up looks the same.
    """
    if sent_at and abs(time.time() - sent_at - lag) > TOLERANCE_SECONDS:
        raise HTTPException(412, f"{time.time():.0f}")
    return lag


def shift(observation: Observation, seconds: float) -> None:
    """A table's `loaded_at` stays, as the warehouse gave it."""
    jobs = observation.jobs
    timed = [observation, *observation.datasets, *(job.run for job in jobs), *(job.lineage for job in jobs)]
    for record in timed:
        for name in ("at", "started_at", "ended_at"):
            if (moment := getattr(record, name, None)) is not None:
                setattr(record, name, moment + seconds)
