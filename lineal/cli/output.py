"""Prints for people, or JSON for scripts."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.console import Console

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]
AsOfOption = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="As things stood then: a date, an ISO time, or an age like 7d."),
]
# Names come from users' data, and must not steer the terminal.
_CONTROL_CHARACTERS = dict.fromkeys(
    [*range(10), *range(11, 32), *range(127, 160)], "\N{REPLACEMENT CHARACTER}"
)


def console(*, errors: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=errors, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: object) -> str:
    return str(text).translate(_CONTROL_CHARACTERS)


def counted(number: int, noun: str) -> str:
    noun = f"{noun} check" if noun.endswith("ness") else noun.replace("_", " ")
    plural = re.sub(r"(?<![aeiou])y$", "ie", noun) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def print_json(result: "BaseModel | Sequence[BaseModel]") -> None:
    from pydantic_core import to_json

    sys.stdout.buffer.write(to_json(result, indent=2, by_alias=True) + b"\n")
