"""How the store and its ingest are doing."""

from typing import Literal

from lineal.model.results import Result


class Backlog(Result):
    waiting: int
    lag_seconds: float
    """How long the oldest has waited."""
    quarantined: int


class Health(Result):
    status: Literal["ok", "degraded"]
    store: Literal["sqlite", "postgresql", "airflow"]
    """`airflow` is a schema of Airflow's own PostgreSQL database."""
    backlog: Backlog | None
    """None for a user who may not read every DAG."""
    undelivered: int
    """Tasks whose last try ended without its lineage arriving."""
    undelivered_tasks: list[str]
    """The first of them."""
    remedies: list[str]
