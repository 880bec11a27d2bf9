from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager


class AnalystsAuthManager(SimpleAuthManager):
    """The user `analyst` may read every DAG but `shop_load`."""

    def is_authorized_dag(self, *, user, details=None, **request):
        barred = user.get_name() == "analyst" and details and details.id == "shop_load"
        return not barred and super().is_authorized_dag(user=user, details=details, **request)

    def filter_authorized_dag_ids(self, *, dag_ids, user, **_):
        return dag_ids - {"shop_load"} if user.get_name() == "analyst" else dag_ids
