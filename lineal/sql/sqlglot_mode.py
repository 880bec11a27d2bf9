"""Turns two habits of sqlglot off, only on a thread that is resolving. Its other callers see no change."""

import logging
import threading

from sqlglot.parser import Parser


class _Thread(threading.local):
    is_resolving = False


_this_thread = _Thread()

# sqlglot's warnings quote the statement, literals and all.
logging.getLogger("sqlglot").addFilter(lambda _: not _this_thread.is_resolving)


class _UnlessResolving:
    def __get__(self, *_: object) -> bool:
        return not _this_thread.is_resolving


def leave_array_joins(parser: type[Parser]) -> None:
    """To reword `FROM t, t.array`, the parser copies every table and subquery, again at each level.

    The resolver reads that form itself. A compiled parser cannot be subclassed to say so.
    """
    if parser.SUPPORTS_IMPLICIT_UNNEST:
        parser.SUPPORTS_IMPLICIT_UNNEST = _UnlessResolving()  # type: ignore[assignment]


def set_resolving(is_resolving: bool) -> None:
    _this_thread.is_resolving = is_resolving
