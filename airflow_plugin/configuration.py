"""Lineal's settings as Airflow's configuration gives them."""

from airflow.sdk.configuration import conf

from lineal.settings import Settings


def capture_settings() -> Settings:
    """The settings without the store's URL, which capture never needs and which may cost a secret lookup."""
    return Settings.load(lambda name: None if name == "db" else conf.get("lineal", name, fallback=None))
