"""What Airflow finds through the `airflow.plugins` entry point. Every task imports this module."""

from typing import Literal
from urllib.parse import urlsplit

from airflow import __version__ as airflow_version
from airflow.sdk.configuration import conf
from airflow.sdk.plugins_manager import AirflowPlugin

from airflow_plugin.listener import LinealListener
from airflow_plugin.mount import start_with_server, web_app

URL_PREFIX = "/lineal"
# Airflow wants each route only once, even on different pages.
_ROUTES: dict[Literal["dag", "dag_run", "task", "asset", "nav"], str] = {
    "dag": "lineage",
    "dag_run": "run-lineage",
    "task": "task-lineage",
    "asset": "asset-lineage",
    "nav": "lineage-home",
}
if airflow_version.startswith(("3.2.", "3.3.")):
    # These have no place on an asset's page, and would list no tab of a plugin that names it.
    del _ROUTES["asset"]
# Airflow's core and its task SDK each make a plugin of their own, sometimes in one process.
_listener = LinealListener()


def _static_url(name: str) -> str:
    base_path = urlsplit(conf.get("api", "base_url", fallback="") or "").path.rstrip("/")
    return f"{base_path}{URL_PREFIX}/static/{name}"


class LinealPlugin(AirflowPlugin):
    name = "lineal"

    def __init__(self) -> None:
        self.listeners = [_listener]
        self.fastapi_apps = [{"name": "Lineal", "app": web_app, "url_prefix": URL_PREFIX}]
        self.fastapi_root_middlewares = [{"name": "Lineal start-up", "middleware": start_with_server}]
        self.react_apps = [
            {
                "name": "Lineage",
                "destination": place,
                "url_route": route,
                "bundle_url": _static_url("lineal.js"),
                "icon": _static_url("icon.svg"),
            }
            for place, route in _ROUTES.items()
        ]
