"""Tells from a task's command whether it runs dbt, whose own report is then owed."""

import re
from typing import Any

from airflow_plugin.capture.code import strings_in

_BUILDING = ("build", "run", "seed", "snapshot")
_COMMAND_FIELDS = ("image", "entrypoint", "cmds", "command", "bash_command", "arguments", "overrides")
"""Of the shell's, Docker's, Kubernetes', ECS's and SSH's operators, in the order of a command line."""
_NOT_RUN = re.compile(r"(?<!\S)(?:#.*|echo\s[^;&|\n]*)")
# The program, or an image that is named after it; then global flags, and the subcommand.
_DBT = re.compile(
    r"(?<![\w.-])dbt(?:[-:@][\w.:-]*)?"
    r"(?: +-[\w-]+(?:[ =][^\s-]\S*)?){,20}"
    rf" +(?:{'|'.join(_BUILDING)})(?![\w./-])"
)


def is_cosmos(task: Any) -> bool:
    return any(base.__module__.startswith("cosmos.") for base in type(task).__mro__)


def launches_dbt(task: Any) -> bool:
    """False where a script hides it."""
    if is_cosmos(task):
        # Its sensors only wait for what another task builds.
        return not hasattr(task, "poke") and getattr(task, "base_cmd", [None])[0] in _BUILDING
    command = " ".join(strings_in([getattr(task, field, None) for field in _COMMAND_FIELDS]))
    return bool(_DBT.search(_NOT_RUN.sub("", command.replace("\\\n", " "))))
