"""`lineal ingest NAME`, for each source that another package adds.

Command modules load in the order of their names, so a built-in command wins over a namesake from here.
"""

from collections.abc import Callable
from importlib.metadata import EntryPoint
from typing import Annotated

import typer

from lineal.discovery import added
from lineal.errors import InputError, LinealError


def _command_for(entry: EntryPoint) -> Callable[..., None]:
    def command(
        arguments: Annotated[list[str] | None, typer.Argument(help="Passed to the source.")] = None,
    ) -> None:
        from lineal.cli.session import submit
        from lineal.emit import encode
        from lineal.ingest.parsing import parse_observation

        try:
            # All are read and checked first, so that a source that fails halfway retires nothing.
            encoded = [encode(each) for each in entry.load()(arguments or [])]
        except LinealError:
            raise
        except Exception as error:
            raise InputError(
                f"The source {entry.name} ({entry.value}) failed with {type(error).__name__}: {error}. "
                "Nothing was stored."
            ) from error
        try:
            observations = [parse_observation(each) for each in encoded]
        except InputError as error:
            raise InputError(
                f"The source {entry.name} gave a bad observation ({error}). Nothing was stored."
            ) from None
        for observation in observations:
            submit(observation)

    command.__doc__ = f"Store lineage with {entry.value}."
    return command


COMMANDS = {f"ingest.{entry.name}": _command_for(entry) for entry in added("lineal.sources")}
