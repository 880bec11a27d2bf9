"""Waits for the end of the command: while on-run-end hooks run, dbt has not yet written its results."""

from contextlib import suppress
from typing import Any

from dbt.plugins.manager import dbtPlugin
from dbt_common.events.base_types import EventLevel
from dbt_common.events.event_manager_client import get_event_manager
from dbt_common.events.functions import fire_event
from dbt_common.events.types import Note

from dbt_hooks import MARKER
from lineal.errors import LinealError


class LinealPlugin(dbtPlugin):
    """dbt makes one for each invocation. An exception that left it would fail the command."""

    def initialize(self) -> None:
        self._marker_seen = False
        try:
            callbacks = get_event_manager().callbacks
            # `dbt retry` loads the project, and so its plugins, a second time.
            callbacks[:] = [each for each in callbacks if not isinstance(each, LinealPlugin)]
            callbacks.append(self)
        except Exception as error:
            _warn(_not_captured(error))

    def __call__(self, event: Any) -> None:
        try:
            name = event.info.name
            if name == "JinjaLogDebug" and event.data.msg == MARKER:
                self._marker_seen = True
            elif name == "CommandCompleted":
                from dbt_hooks.hook.capture import capture

                if shortfall := capture(self._marker_seen, event.data.success):
                    _warn(shortfall)
        except Exception as error:
            _warn(_not_captured(error))


def _not_captured(error: Exception) -> str:
    # Other errors' messages may quote credentials or data.
    cause = error if isinstance(error, LinealError) else f"{type(error).__name__}. Run `lineal doctor`."
    return f"Lineal did not record this run: {cause}"


def _warn(message: str) -> None:
    # Under --warn-error, dbt raises in place of logging a warning.
    for level in (EventLevel.WARN, EventLevel.INFO):
        with suppress(Exception):
            fire_event(Note(msg=message), level=level)
            return
