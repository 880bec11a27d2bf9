"""What a reader of code is given, and what it finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from lineal.model.observation import Observation


@dataclass(frozen=True)
class ScanRequest:
    path: Path
    """Absolute."""
    name: str
    """The same for this path in every checkout of its repository."""
    instance: str | None = None
    dialect: str | None = None
    database: str | None = None
    search_path: tuple[str, ...] = ()


@dataclass
class Scan:
    observations: list[Observation]
    dag_files: dict[str, str] | None = None
    """For DAG files: each DAG's file, as a path that starts with the request's name."""
    failures: list[str] = field(default_factory=list)
    """Files that could not be read, and why. What they define may be missing, though it was not removed."""
    notes: list[str] = field(default_factory=list)


Scanner = Callable[[ScanRequest], Scan | None]
"""An entry point of the group `lineal.scanners`. It gives None for a path that is not of its kind."""
