"""DuckDB and SQLite files, named alike by every source. Standard library only, for use in tasks."""

import os
from urllib.parse import unquote

from lineal.model import identity
from lineal.model.observation import DatasetRef

PLATFORMS = ("duckdb", "sqlite")


def file_in(url: str) -> str:
    """After three slashes, the path is relative in a SQLAlchemy URL, and absolute in an instance."""
    path = unquote(url.partition("://")[2].partition("?")[0])
    relative = os.path.expanduser(path.removeprefix("/"))
    is_bare = "/" not in relative and not os.path.isfile(path)
    return relative if is_bare or os.path.isfile(relative) else path


def completed(ref: DatasetRef) -> DatasetRef:
    """The table with the database and schema that its name leaves out, since the file implies them."""
    platform, _, path = ref.instance.partition("://")
    if platform not in PLATFORMS or not (path.startswith("/") or path == "memory"):
        return ref
    leading = [os.path.basename(path).partition(".")[0], "main"] if platform == "duckdb" else ["main"]
    return identity.table(ref.instance, *leading[: max(len(leading) + 1 - len(ref.parts), 0)], *ref.parts)
