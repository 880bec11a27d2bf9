"""The same users under the simple auth manager and, when run as a script, under FAB."""

import sys

from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity
from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager

GRANTS = {
    "viewer": {"DAGs", "DAG Code"},
    "limited": {"DAG:open", "DAG Code"},
    "no-code": {"DAGs"},
    "outsider": {"Website"},
}
"""What each may read, in FAB's words."""


class PerDagAuthManager(SimpleAuthManager):
    def is_authorized_dag(self, *, method, user, access_entity=None, details=None):
        grants = GRANTS[user.get_name()]
        may_read = "DAGs" in grants or f"DAG:{details and details.id}" in grants
        return may_read and (access_entity != DagAccessEntity.CODE or "DAG Code" in grants)

    def filter_authorized_dag_ids(self, *, dag_ids, user, **_):
        grants = GRANTS[user.get_name()]
        return {dag_id for dag_id in dag_ids if grants & {"DAGs", f"DAG:{dag_id}"}}


def create_fab_users(password):
    from airflow.providers.fab.auth_manager.cli_commands.utils import get_application_builder

    with get_application_builder() as builder:
        manager = builder.sm
        for name, resources in GRANTS.items():
            role = manager.add_role(f"role of {name}")
            for resource in resources:
                manager.add_permission_to_role(role, manager.create_permission("can_read", resource))
            manager.add_user(name, name, name, f"{name}@example.com", role, password)


if __name__ == "__main__":
    create_fab_users(sys.argv[1])
