"""Kinds of direct column edge, which tell how much of the source's value is left in the result."""

from typing import Final, Literal, get_args

DirectKind = Literal["identity", "transformation", "aggregation", "hash", "hash_aggregation", "count"]
DIRECT_KINDS: tuple[DirectKind, ...] = get_args(DirectKind)
HASH: Final = "hash"
HASH_AGGREGATION: Final = "hash_aggregation"
"""Such as `max(md5(email))`."""
COUNT: Final = "count"
MASKING = (HASH, HASH_AGGREGATION)
OPENLINEAGE_SUBTYPES = {HASH: "transformation", HASH_AGGREGATION: "aggregation", COUNT: "aggregation"}
"""For the kinds that OpenLineage spells as another subtype, with its `masking` flag."""


def _kind(parts: set[DirectKind], *, is_hashed: bool) -> DirectKind:
    if parts & {"aggregation", HASH_AGGREGATION, COUNT}:
        return HASH_AGGREGATION if is_hashed else "aggregation"
    return HASH if is_hashed else "identity" if parts == {"identity"} else "transformation"


def _through(parts: set[DirectKind]) -> DirectKind:
    return COUNT if COUNT in parts else _kind(parts, is_hashed=not parts.isdisjoint(MASKING))


def _merged(parts: set[DirectKind]) -> DirectKind:
    return COUNT if parts == {COUNT} else _kind(parts, is_hashed=parts <= {*MASKING, COUNT})


_Table = dict[str, dict[str, DirectKind]]
THROUGH: _Table = {a: {b: _through({a, b}) for b in DIRECT_KINDS} for a in DIRECT_KINDS}
"""For two steps in a row, of which the one that hides more decides."""
MERGED: _Table = {a: {b: _merged({a, b}) for b in DIRECT_KINDS} for a in DIRECT_KINDS}
"""For two ways from one source, of which the one that hides less decides."""
