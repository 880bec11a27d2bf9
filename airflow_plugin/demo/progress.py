"""Shows the demo's steps: a spinner in a terminal, and plain lines elsewhere."""

import time
from typing import Self

from rich.console import Console


class Progress:
    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._spinner = self._console.status("")
        self._step: str | None = None
        self._began = 0.0

    def __enter__(self) -> Self:
        self._spinner.start()
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self._spinner.stop()
        self._finish("[red]x[/]" if error_type else "[green]+[/]")

    def begin(self, step: str) -> None:
        self._finish("[green]+[/]")
        self._step, self._began = step, time.monotonic()
        self._spinner.update(step)
        if not self._console.is_interactive:
            self._console.print(step)

    def _finish(self, mark: str) -> None:
        if self._step and self._console.is_interactive:
            self._console.print(f"{mark} {self._step} [dim]{time.monotonic() - self._began:.0f} s[/]")
