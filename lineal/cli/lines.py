"""Prints reports made of sections of lines."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from rich.text import Text

from lineal.cli.output import console, printable

Entry = TypeVar("Entry")
Part = str | tuple[str | None, str] | None
"""A text, or a text and its style."""


def line(*parts: Part, indent: int = 0) -> Text:
    """The parts that are not empty, two spaces apart and on one line."""
    styled = (part if isinstance(part, tuple) else (part, "") for part in parts)
    shown = [Text(printable(" ".join(text.splitlines())), style) for text, style in styled if text]
    return Text("  " * indent) + Text("  ").join(shown)


def section(
    title: str, entries: Sequence[Entry], render: Callable[[Entry], list[Text]], most: int | None = None
) -> list[Text]:
    """Nothing, if there are no entries."""
    if not entries:
        return []
    lines = [line((f"{title} ({len(entries):,})", "bold"))]
    lines += [each for entry in entries[:most] for each in render(entry)]
    if most is not None and len(entries) > most:
        lines.append(line((f"and {len(entries) - most:,} more; --all lists them", "dim"), indent=1))
    return [*lines, Text()]


def print_lines(lines: Iterable[Text]) -> None:
    console().print(Text("\n").join(lines))
