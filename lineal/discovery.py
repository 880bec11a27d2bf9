"""Finds the commands, questions and routes that a package holds."""

import pkgutil
from importlib import import_module
from types import ModuleType


def modules_in(package: ModuleType) -> list[ModuleType]:
    return [
        import_module(each.name) for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
