"""Row ids are digests of what they name, so any order of ingest gives the same ids."""

import json
import os
from functools import cache
from hashlib import blake2b
from typing import Any

NOTHING = 0
"""Stands for "no row" where a key column cannot be null."""
_OWN_BITS = (1 << 49) - 1


def id_of(*parts: object) -> int:
    digest = blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def column_id(dataset_id: int, name: str) -> int:
    # A dataset's columns share their leading bits, which keeps them together in every index.
    return dataset_id & ~_OWN_BITS | id_of(dataset_id, name) & _OWN_BITS


def public_id(row_id: int) -> str:
    """JavaScript cannot hold 63 bits in a number."""
    return f"{row_id:016x}"


@cache
def new_mask_key() -> bytes:
    """For a store that this process makes. Resolving can so begin before the store is there."""
    return os.urandom(32)


def to_json(value: Any) -> str:
    return json.dumps(value, default=vars, separators=(",", ":"))
