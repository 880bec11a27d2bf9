"""Reads the text files that users hand over. Standard library only, since the dbt hook uses it too."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lineal.errors import InputError

MAX_FILE_BYTES = 32 << 20
"""For what people write. Readers of what programs write allow more."""


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        _check_size(path.stat().st_size, str(path), limit)
        return text_of(path.read_bytes(), str(path), limit)
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). Check the path and its rights."
        ) from None


def text_of(content: bytes, name: str, limit: int = MAX_FILE_BYTES) -> str:
    _check_size(len(content), name, limit)
    try:
        # UTF-16 without a mark is valid UTF-8, but for its NULs.
        if b"\0" not in content:
            return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        pass
    raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.")


@contextmanager
def blaming(name: str, expected: str, remedy: str = "Mend it; nothing was stored.") -> Iterator[None]:
    """Report a missing or ill-typed field as a fault of this file."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        cause = (
            f"it lacks {error}"
            if isinstance(error, KeyError)
            else "a field has the wrong type or the wrong form"
        )
        cause = "it nests too deeply" if isinstance(error, RecursionError) else cause
        raise InputError(f"{name} is not {expected}: {cause}. {remedy}") from error


def _check_size(size: int, name: str, limit: int) -> None:
    if size > limit:
        raise InputError(f"{name} is over the limit of {limit >> 20:,} MB. Split it.")
