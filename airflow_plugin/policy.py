"""Tells a task's subprocesses, such as dbt, where to report, even when `env=` drops all else."""

from collections.abc import Generator, Mapping
from typing import Any

from pluggy import HookimplMarker

hookimpl = HookimplMarker("airflow.policy")


# Only the first policy's answer counts, so this one wraps the others to add to theirs.
@hookimpl(wrapper=True)
def get_airflow_context_vars(context: Mapping[str, Any]) -> Generator[None, dict[str, str], dict[str, str]]:
    theirs = yield
    try:
        return {**_variables(context), **theirs}
    except Exception:
        # The listener meets the same fault in the settings, and logs it.
        return theirs


def _variables(context: Mapping[str, Any]) -> dict[str, str]:
    # Airflow loads policies before its own import has finished.
    from airflow_plugin.configuration import capture_settings

    settings = capture_settings()
    # Also given when it is -1, since `airflow dags test` would keep the previous task's.
    variables = {"map_index": str(context["task_instance"].map_index), "lineal_home": str(settings.home)}
    if settings.env:
        variables["lineal_env"] = settings.env
    return variables
