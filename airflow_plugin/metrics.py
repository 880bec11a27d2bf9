"""Publishes Lineal's health through Airflow's metrics. Runs in the API server, as one of its chores."""

from importlib import import_module

from airflow.configuration import conf

from lineal.analysis.vitals import health_of
from lineal.ingest.background import Chore
from lineal.store.database import Store

PERIOD_SECONDS = 60
_BACKENDS = ("statsd_on", "statsd_datadog_enabled", "otel_on")


def metric_chores() -> list[Chore]:
    """None, unless Airflow sends metrics somewhere."""
    if not any(conf.getboolean("metrics", option, fallback=False) for option in _BACKENDS):
        return []
    return [Chore("publish metrics", PERIOD_SECONDS, _publish)]


def _publish(store: Store) -> None:
    # The SDK's public copy of this module is not the one that the API server sets up.
    stats = import_module("airflow._shared.observability.metrics.stats").Stats
    health = health_of(store)
    for name, value in [*(health.backlog or ()), ("undelivered", health.undelivered)]:
        stats.gauge(f"lineal.{name}", value)
