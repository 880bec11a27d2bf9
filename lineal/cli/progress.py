"""Shows progress on standard error: a bar on a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lineal.cli.output import console

_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 3.0


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields the function to call after each step."""
    if not sys.stderr.isatty():
        yield _now_and_then(
            _LOG_SECONDS, lambda done: print(f"{title}: {done:,} of {total:,}", file=sys.stderr)
        )
        return
    from rich.progress import Progress

    # Drawn from this thread only, since the work may fork.
    with Progress(console=console(errors=True), transient=True, auto_refresh=False) as progress:
        task = progress.add_task(title, total=total)
        yield _now_and_then(_REDRAW_SECONDS, lambda done: progress.update(task, completed=done, refresh=True))


def _now_and_then(seconds: float, show: Callable[[int], None]) -> Callable[[], None]:
    done, shown_at = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, shown_at
        done += 1
        if time.monotonic() - shown_at >= seconds:
            shown_at = time.monotonic()
            show(done)

    return advance
