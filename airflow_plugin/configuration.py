"""What capture reads from Airflow's configuration."""

from airflow.sdk.configuration import conf

from lineal.model.identity import dataset_from_uri
from lineal.model.observation import DatasetRef
from lineal.settings import Settings

_UNUSED = ("db", "ci_token", "retention_days")


def capture_settings() -> Settings:
    """The settings without those that capture never needs, which may cost a secret lookup."""
    return Settings.load(lambda name: None if name in _UNUSED else conf.get("lineal", name, fallback=None))


def own_storage() -> list[DatasetRef]:
    """The folders of object storage in which Airflow keeps XComs and task state."""
    options = ("xcom_objectstorage_path", "state_store_objectstorage_path")
    return [
        dataset_from_uri(uri) for option in options if (uri := conf.get("common.io", option, fallback=None))
    ]
