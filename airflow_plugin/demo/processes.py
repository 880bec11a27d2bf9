"""Starts programs with a log each, and ends them together with everything that they started."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil

from airflow_plugin.demo.errors import DemoError
from airflow_plugin.demo.signals import uninterrupted

Result = TypeVar("Result")

PATIENCE_SECONDS = 600
_POLL_SECONDS = 0.3


class Processes:
    def __init__(self, logs: Path, environment: Mapping[str, str]) -> None:
        self.logs = logs
        self._environment = environment
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    @uninterrupted()
    def start(self, name: str, command: Sequence[str], variables: Mapping[str, str] | None = None) -> None:
        """Start a service. From now on, its end is an error."""
        self.logs.mkdir(parents=True, exist_ok=True)
        with self._log(name).open("ab") as log:
            self._running[name] = subprocess.Popen(
                command,
                cwd=self.logs,
                env={**self._environment, **(variables or {})},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def run(self, name: str, command: Sequence[str]) -> None:
        """Run a program to its successful end."""
        self.start(name, command)
        try:
            status = self._running[name].wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise DemoError(f"{name} did not end in {PATIENCE_SECONDS} s. See {self._log(name)}") from None
        if status == 0:
            del self._running[name]
        self.require_alive()

    def require_alive(self) -> None:
        for name, process in self._running.items():
            if process.poll() is not None:
                raise DemoError(f"{name} ended with status {process.returncode}. See {self._log(name)}")

    def wait_until(self, condition: Callable[[], Result], awaited: str) -> Result:
        """The condition's first true value. Gives up at once if a service has ended."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            self.require_alive()
            if time.monotonic() > deadline:
                raise DemoError(f"Waited {PATIENCE_SECONDS} s for {awaited}. See the logs in {self.logs}")
            time.sleep(_POLL_SECONDS)
        return result

    def family(self, *names: str) -> set[psutil.Process]:
        """These services, or all, and their descendants, also those whose parent has died."""
        sessions = {self._running[name].pid for name in names or self._running}
        found: set[psutil.Process] = set()
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getsid(pid) in sessions:
                    member = psutil.Process(pid)
                    # Tasks, and the shells that they open, start sessions of their own.
                    found.update([member, *member.children(recursive=True)])
        return found

    @uninterrupted()
    def stop(self, *names: str) -> None:
        """Kill these services, or all. Airflow's own shutdown would wait for running tasks."""
        frozen: set[psutil.Process] = set()
        # A frozen process cannot start one that the list would miss.
        while fresh := self.family(*names) - frozen:
            _each(fresh, psutil.Process.suspend)
            frozen |= fresh
        _each(frozen, psutil.Process.kill)
        for name in names or [*self._running]:
            self._running.pop(name).wait()

    def _log(self, name: str) -> Path:
        return self.logs / f"{name}.log"


def _each(processes: set[psutil.Process], action: Callable[[psutil.Process], None]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)
