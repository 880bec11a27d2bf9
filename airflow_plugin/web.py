"""The REST API and the UI's bundle, inside Airflow's API server and behind its login."""

from functools import cached_property
from pathlib import Path

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.api_fastapi.core_api.security import GetUserDep
from airflow.models.dag import DagModel
from airflow.utils.session import create_session
from fastapi import FastAPI, HTTPException
from fastapi.staticfiles import StaticFiles
from sqlalchemy import select

from airflow_plugin.alerts import alert_chores
from airflow_plugin.core_delivery import store_settings
from airflow_plugin.metrics import metric_chores
from airflow_plugin.scan.removals import retire_in_background
from lineal.analysis.chores import CHORES
from lineal.analysis.rights import Caller
from lineal.api.app import create_api
from lineal.ingest.background import ingest_in_background
from lineal.store.database import StoreKeeper

STATIC = Path(__file__).with_name("static")


class AirflowViewer:
    def __init__(self, user: BaseUser) -> None:
        self._user = user
        self.caller = Caller("user", user.get_name(), getattr(user, "email", None))

    def readable_dags(self, dag_ids: set[str]) -> set[str]:
        # Airflow lists only the DAGs that it still has; lineage outlives a deleted one.
        if unlisted := dag_ids - self._listed_dags:
            with create_session() as session:
                unlisted.difference_update(session.scalars(select(DagModel.dag_id)))
        deleted = set(filter(self._may_read, unlisted))
        return dag_ids & self._listed_dags | deleted

    def may_read_code(self, dag_id: str) -> bool:
        return self._may_read(dag_id, DagAccessEntity.CODE)

    def may_read_some_dag(self) -> bool:
        return bool(self._listed_dags) or get_auth_manager().is_authorized_dag(method="GET", user=self._user)

    @cached_property
    def _listed_dags(self) -> set[str]:
        return set(get_auth_manager().get_authorized_dag_ids(user=self._user))

    def _may_read(self, dag_id: str, entity: DagAccessEntity | None = None) -> bool:
        details = DagDetails(id=dag_id, team_name=DagModel.get_team_name(dag_id))
        manager = get_auth_manager()
        return manager.is_authorized_dag(method="GET", access_entity=entity, details=details, user=self._user)


def airflow_viewer(user: GetUserDep) -> AirflowViewer:
    viewer = AirflowViewer(user)
    if not viewer.may_read_some_dag():
        raise HTTPException(403, "Lineage is for users who may read a DAG. Ask an Airflow administrator.")
    return viewer


def create_app() -> FastAPI:
    """Also starts the background work."""
    open_store = StoreKeeper(store_settings())
    app = create_api(open_store, airflow_viewer)
    app.mount("/static", StaticFiles(directory=STATIC, check_dir=False))
    ingest_in_background(open_store, [*CHORES, *alert_chores(), *metric_chores()])
    retire_in_background(open_store)
    return app
