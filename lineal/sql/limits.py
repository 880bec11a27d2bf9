"""How large a statement may be. Past a limit it gets a reason, and keeps its table lineage."""

MAX_SCRIPT_CHARACTERS = 20_000_000
MAX_STATEMENT_TOKENS = 500_000
MAX_BRACKET_DEPTH = 400
MAX_QUERY_DEPTH = 64
MAX_SUBSCRIPTS = 64
MAX_COLUMNS = 20_000
MAX_CPU_SECONDS = 20
MAX_EMBEDDING_DEPTH = 4
SPARE_NODES = 50_000
"""The parser backtracks, on some nestings exponentially. A budget of nodes bounds its time."""


class Unresolvable(Exception):
    """A statement's columns cannot be resolved. The message is the reason, and quotes no literal."""
