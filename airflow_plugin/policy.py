"""Cluster policies, which are the only hooks into a DAG's parsing and a task's environment."""

import sys
from collections.abc import Generator, Mapping
from types import FrameType
from typing import Any

from pluggy import HookimplMarker

hookimpl = HookimplMarker("airflow.policy")


# Only the first policy's answer counts, so this one wraps the others to add to theirs.
@hookimpl(wrapper=True)
def get_airflow_context_vars(context: Mapping[str, Any]) -> Generator[None, dict[str, str], dict[str, str]]:
    """Tell a task's subprocesses, such as dbt, where to report, even when `env=` drops all else."""
    theirs = yield
    try:
        return {**_variables(context), **theirs}
    except Exception:
        # The listener meets the same fault in the settings, and logs it.
        return theirs


@hookimpl(wrapper=True)
def task_policy(task: Any) -> Generator[None, object, object]:
    """Report a DAG's code once every other policy has had its say about its last task."""
    theirs = yield
    is_last = task.dag and task.task_id == next(reversed(task.dag.task_dict), None)
    if is_last and _is_processors_parse():
        from airflow_plugin.scan.processor import report_parsed

        report_parsed(task.dag)
    return theirs


def _is_processors_parse() -> bool:
    """Policies also run in tasks and commands, and for callbacks, which may parse an earlier version."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "_parse_file":
        frame = frame.f_back
    return bool(frame and getattr(frame.f_locals.get("msg"), "callback_requests", None) == [])


def _variables(context: Mapping[str, Any]) -> dict[str, str]:
    # Airflow loads policies before its own import has finished.
    from airflow_plugin.configuration import capture_settings

    settings = capture_settings()
    # Also given when it is -1, since `airflow dags test` would keep the previous task's.
    variables = {"map_index": str(context["task_instance"].map_index), "lineal_home": str(settings.home)}
    if settings.env:
        variables["lineal_env"] = settings.env
    if settings.api_url:
        from airflow.sdk.log import mask_secret

        # BashOperator logs these variables at debug level.
        mask_secret(settings.token)
        variables |= {"lineal_url": settings.api_url, "lineal_token": settings.token or ""}
    return variables
