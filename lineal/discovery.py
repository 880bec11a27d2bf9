"""Finds the commands, questions and routes that a package holds, and what other packages add."""

import pkgutil
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoints, entry_points
from types import ModuleType
from typing import Any


def modules_in(package: ModuleType) -> list[ModuleType]:
    return [
        import_module(each.name) for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]


def added(group: str) -> EntryPoints:
    found: EntryPoints = _entry_points().select(group=group)
    return found


@cache
def _entry_points() -> Any:
    # Each call reads every installed distribution, and Airflow brings hundreds.
    return entry_points()
