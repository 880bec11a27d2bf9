"""A history of queries, whichever platform kept it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lineal.sources.catalog import Catalog


class Execution(NamedTuple):
    sql: str
    user: str
    database: str | None = None
    schema: str | None = None
    at: float | None = None


@dataclass
class History:
    platform: str
    executions: Iterable[Execution]
    """Those that succeeded. It may be a stream."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Rows, by the reason. It fills as the stream is read."""
    catalog: Catalog | None = None
    """The tables that there are now, if the database itself was read."""
