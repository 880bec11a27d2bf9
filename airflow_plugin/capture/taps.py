"""Listens to what hooks and object storage paths tell Airflow's lineage collector.

Registering a `HookLineageReader` would switch the collector itself on. It holds every bind value, stops
at 200 statements (one INSERT with 200 sets of values is enough), and builds an asset, which can raise,
at each write to a file. So its three entry points are wrapped instead, and it stays as it was.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, Protocol

from airflow.sdk.lineage import HookLineageCollector, NoOpCollector

from airflow_plugin.capture.recording import Recording
from lineal.model import identity
from lineal.model.observation import DatasetRef

PATH_MODULE = "airflow.sdk.io.path"


class Listener(Protocol):
    recording: Recording

    def sql_recorded(self) -> None: ...


_listener: Listener | None = None


def listen(listener: Listener | None) -> None:
    """Send what happens in this process to `listener` from now on, or to nobody."""
    global _listener
    _listener = listener
    _tap_collectors()
    # Importing it for every task would cost more than all the rest of capture.
    if PATH_MODULE in sys.modules:
        _tap_paths()


@cache
def _tap_collectors() -> None:
    for collector in (HookLineageCollector, NoOpCollector):
        _tap(collector, "add_extra", _note_extra)
        _tap(collector, "add_input_asset", _asset_note(is_written=False))
        _tap(collector, "add_output_asset", _asset_note(is_written=True))


@cache
def _tap_paths() -> None:
    """Airflow reports `read` and `write` on an open file, but not these, nor reading line by line."""
    path_class = sys.modules[PATH_MODULE].ObjectStoragePath
    _tap(path_class, "open", _note_open)
    for name in ("read_text", "read_bytes", "write_text", "write_bytes"):
        _tap(path_class, name, _path_note(is_written=name.startswith("write")))


def _tap(owner: type, name: str, note: Callable[..., None]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def tapped(*arguments: Any, **options: Any) -> Any:
        result = original(*arguments, **options)
        if listener := _listener:
            try:
                note(listener, *arguments, **options)
            except Exception as error:
                listener.recording.gap = f"a read or write was not understood ({type(error).__name__})"
        return result

    setattr(owner, name, tapped)


def _note_extra(listener: Listener, _collector: Any, context: Any, key: str, value: Any) -> None:
    if key != "sql_job":
        return
    recording = listener.recording
    session = recording.session(context, value.get("default_db"), value.get("default_schema"))
    if session is None:
        recording.gap = f"the database behind {type(context).__name__} is not known"
        return
    sql = value["sql"]
    # Two frames up is `send_sql_hook_lineage`, which is given the cursor and does not pass it on.
    cursor = sys._getframe(2).f_locals.get("cur")
    # A hook starts a new list of descriptions with each call of `run`, that is, with each connection.
    batch = object() if cursor is None else context.descriptions
    recording.add_sql(session, sql, _rows_of_last_statement(cursor, value.get("row_count")), batch)
    if session.platform == "postgres" and sql.lstrip()[:4].upper() == "COPY":
        _note_copied_file(recording, sql, value.get("sql_parameters"))
    listener.sql_recorded()


def _rows_of_last_statement(cursor: Any, reported: int | None) -> int | None:
    # Of several statements in one text, psycopg 3 counts the first, where other drivers count the last.
    results = getattr(cursor, "_results", None) if type(cursor).__module__.startswith("psycopg") else None
    return results[-1].command_tuples if results and len(results) > 1 else reported


def _note_copied_file(recording: Recording, sql: str, parameters: Any) -> None:
    """`copy_expert` reports its file as the only parameter. A temporary one is no dataset."""
    words = sql.upper().replace(";", " ").split()
    if isinstance(parameters, tuple) and len(parameters) == 1 and {"STDIN", "STDOUT"} & set(words):
        path = os.path.abspath(parameters[0])
        if not path.startswith(os.path.join(tempfile.gettempdir(), tempfile.gettempprefix())):
            recording.add_dataset(identity.dataset_from_uri(path), is_written="STDOUT" in words)


def _asset_note(is_written: bool) -> Callable[..., None]:
    def note(listener: Listener, collector: Any, context: Any, **asset_options: Any) -> None:
        if hasattr(context, "samestore"):
            listener.recording.add_dataset(_path_ref(context), is_written)
        elif uri := asset_options.get("uri") or getattr(collector.create_asset(**asset_options), "uri", None):
            listener.recording.add_dataset(identity.dataset_from_uri(uri), is_written)

    return note


def _path_note(is_written: bool) -> Callable[..., None]:
    return lambda listener, path, *_, **__: listener.recording.add_dataset(_path_ref(path), is_written)


def _note_open(listener: Listener, path: Any, mode: str = "r", **_: Any) -> None:
    listener.recording.add_dataset(_path_ref(path), is_written="r" not in mode or "+" in mode)


_last_path: tuple[Any, DatasetRef] | None = None


def _path_ref(path: Any) -> DatasetRef:
    # A file that is written row by row reports the same path each time.
    global _last_path
    last = _last_path
    if last is None or last[0] is not path:
        is_local = path.protocol in ("", "file", "local")
        last = _last_path = (
            path,
            identity.dataset_from_uri(os.path.abspath(path.path) if is_local else str(path)),
        )
    return last[1]
