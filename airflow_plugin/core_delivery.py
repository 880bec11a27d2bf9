"""Delivers what the scheduler and the API server see. Unlike tasks, they may reach the database."""

import os
from contextlib import suppress

from airflow.configuration import conf

from airflow_plugin.configuration import capture_settings
from lineal.emit import deliver, encode, within_deadline
from lineal.errors import StoreError
from lineal.model.observation import Observation
from lineal.settings import Settings


def store_settings() -> Settings:
    from lineal.store.location import located

    settings = Settings.load(lambda name: conf.get("lineal", name, fallback=None))
    return located(settings, conf.get("database", "sql_alchemy_conn"))


def deliver_from_core(observation: Observation) -> None:
    """With no URL set and no server on this folder, only this tells the tab which tasks are stranded."""
    settings = capture_settings()
    if not settings.api_url and not os.path.exists(settings.inbox_owner):
        with suppress(StoreError, TimeoutError):
            if _left_in_postgres(observation):
                return
    deliver(observation, settings)


def _left_in_postgres(observation: Observation) -> bool:
    settings = store_settings()
    if not settings.store_url.startswith("postgresql"):
        return False
    from lineal.ingest.queues import leave
    from lineal.store.database import Store

    def insert() -> bool:
        # Not kept open, as the scheduler forks.
        with Store(settings) as store:
            leave(store, encode(observation))
        return True

    observation.environment = observation.environment or settings.env
    return within_deadline(settings.deadline, insert)
