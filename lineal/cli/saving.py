"""Writes a report to a file, or to standard output."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lineal.cli.output import console, printable
from lineal.errors import InputError

OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")
]
_NOT_TEXT = (
    ".pdf",
    ".doc",
    ".docx",
    ".xls",
    ".xlsx",
    ".ods",
    ".parquet",
    ".png",
    ".jpg",
    ".svg",
    ".zip",
    ".gz",
)


def save(text: str, path: Path | None) -> None:
    if path is None:
        shown = printable(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text
        sys.stdout.buffer.write(shown.encode(errors="replace"))
        return
    if path.suffix.lower() in _NOT_TEXT:
        raise InputError(
            f"{path} was not written: Lineal makes no {path.suffix} files. "
            "Choose an ending that fits a format in --help, and convert that file."
        )
    try:
        # Without the mark, Excel reads CSV in the system's code page.
        path.write_bytes(text.encode("utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8", "replace"))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    console(errors=True).print(f"Wrote {printable(path)}")
