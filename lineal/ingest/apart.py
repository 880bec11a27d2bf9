"""Ingests a large observation in a process of its own.

On a server's thread it would hold the interpreter's lock for seconds, and its memory for good.
"""

import os
import pickle
import subprocess
import sys

from lineal.errors import InputError, LinealError, StoreError
from lineal.garbage import collect_rarely
from lineal.ingest.intake import IngestSummary
from lineal.ingest.parsing import parse_observation
from lineal.ingest.provisional import with_named_instance
from lineal.ingest.writer import ingest
from lineal.settings import Settings
from lineal.store.database import Store

LARGE_BYTES = 1 << 20
"""About a hundred dbt models."""


class CutShortError(StoreError):
    """The process died, which may or may not be the observation's doing."""


def ingest_content(store: Store, content: bytes, *, is_upload: bool = False) -> IngestSummary:
    """An upload's sender could not ask the store for its environment or instances, so they are set here."""
    if len(content) < LARGE_BYTES:
        return _ingest(store, content, is_upload)
    # The settings hold the database's password, so they go by pipe.
    request = pickle.dumps((store.settings, content, is_upload))
    command, paths = [sys.executable, "-P", "-m", __name__], {"PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        child = subprocess.run(command, input=request, capture_output=True, env=os.environ | paths)
    except OSError as error:
        raise StoreError(f"Cannot start a process to ingest in: {error.strerror}. Try again soon.") from error
    if child.returncode:
        raise CutShortError(f"Ingest ended with status {child.returncode}. Check that it has enough memory.")
    answer: IngestSummary | LinealError = pickle.loads(child.stdout)
    if isinstance(answer, LinealError):
        raise answer
    return answer


def failure_of(error: Exception) -> str:
    # Any other message may quote SQL that is not masked yet.
    return str(error) if isinstance(error, InputError) else f"ingest failed with {type(error).__name__}"


def _ingest(store: Store, content: bytes, is_upload: bool) -> IngestSummary:
    observation = parse_observation(content)
    if is_upload:
        observation = with_named_instance(store, observation)
        observation.environment = observation.environment or store.settings.env
    return ingest(store, observation)


def _answer(settings: Settings, content: bytes, is_upload: bool) -> IngestSummary | LinealError:
    try:
        with Store(settings) as store:
            return _ingest(store, content, is_upload)
    except LinealError as error:
        return error
    except Exception as error:
        return InputError(failure_of(error))


if __name__ == "__main__":
    collect_rarely()
    pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
