"""The `lineal demo` command. Every call of the CLI loads this module, so it imports little."""

import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airflow_plugin.demo.errors import DemoError
from airflow_plugin.demo.signals import interruptible
from lineal.errors import InputError

if TYPE_CHECKING:
    from airflow_plugin.demo.launcher import Demo

USUAL_PORT = 8080
_NEEDED_PACKAGES = (
    "apache-airflow-providers-duckdb",
    "apache-airflow-providers-sqlite",
    "dbt-duckdb",
    "httpx2",
)


def demo(
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, help=f"Port on 127.0.0.1. Default: {USUAL_PORT}, or any if it is busy."
        ),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Verify the result over HTTP, then stop.")] = False,
    home: Annotated[
        Path | None,
        typer.Option(help="A new or empty folder to work in and keep. Default: a temporary one."),
    ] = None,
) -> None:
    """Run an example shop in a real Airflow, change its schema, and serve its lineage."""
    _require_extra()
    from airflow_plugin.demo.launcher import Demo
    from airflow_plugin.demo.progress import Progress

    port = _choose_port(port)
    progress = Progress()
    try:
        with interruptible(), _home(home) as folder, Demo(folder, port, progress.begin) as running:
            with progress:
                running.play()
            if check:
                _check(running)
            else:
                _serve(running)
    except DemoError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        typer.echo("\nStopped.")
        # Ctrl-C is how a served demo ends, but a check that was cut short has not passed.
        raise typer.Exit(1 if check else 0) from None


def _require_extra() -> None:
    # Importing Airflow to find out would write to the user's own Airflow home.
    if not all(any(metadata.distributions(name=name)) for name in _NEEDED_PACKAGES):
        raise InputError(
            "The demo needs Airflow, dbt and DuckDB, which come with the `demo` extra. "
            'In a checkout of Lineal, run: pip install ".[demo]"'
        )


def _choose_port(wanted: int | None) -> int:
    from airflow_plugin.demo.local_airflow import available_port

    if wanted is not None:
        return available_port(wanted)
    with suppress(InputError):
        return available_port(USUAL_PORT)
    return available_port()


@contextmanager
def _home(given: Path | None) -> Iterator[Path]:
    """A temporary home outlives only a failure, whose logs it holds."""
    import tempfile

    if given:
        yield given
        return
    folder = Path(tempfile.mkdtemp(prefix="lineal-demo-"))
    try:
        yield folder
    except KeyboardInterrupt:
        shutil.rmtree(folder)
        raise
    shutil.rmtree(folder)


def _check(running: "Demo") -> None:
    from airflow_plugin.demo.checks import verify

    failed = False
    for claim, problem in verify(running):
        typer.echo(f"FAILED  {claim}: {problem}" if problem else f"ok      {claim}")
        failed = failed or bool(problem)
    if failed:
        raise DemoError(f"The check failed. See the logs in {running.airflow.logs}")


def _serve(running: "Demo") -> None:
    import sysconfig

    program = Path(sysconfig.get_path("scripts"), "lineal")
    typer.echo(
        f"\nLineage tab  {typer.style(running.tab_url(), bold=True)}\n"
        f"User         {running.user}\n"
        f"Password     {running.password}\n\n"
        "In another terminal, try:\n"
        f"  export LINEAL_HOME={shlex.quote(str(running.lineal_home))}\n"
        f"  {shlex.quote(str(program))} trace orders.total_cents\n"
        f"  {shlex.quote(str(program))} drift\n\n"
        "Press Ctrl-C to stop."
    )
    while True:
        running.airflow.processes.require_alive()
        time.sleep(1)
