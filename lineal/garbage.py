"""Keeps the garbage collector out of work that makes many objects and no cycles."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """For a short-lived process, whose objects would be scanned over and over, and again on the way out."""
    gc.set_threshold(200_000, 20, 100)
    atexit.register(gc.freeze)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Scanning parse trees, artifacts or reports for cycles can double the time that building them takes."""
    # Only a thread that will start it again may stop it: another can end its own pause at any moment.
    if was_enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
