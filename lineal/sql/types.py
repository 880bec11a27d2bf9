"""One spelling for each column type."""

import re
from functools import lru_cache

_SYNONYMS = {
    "character varying": "varchar",
    "int4": "int",
    "integer": "int",
    "int8": "bigint",
    "number": "decimal",
    "numeric": "decimal",
}


@lru_cache(maxsize=4096)
def canonical_type(spelling: str, dialect: str) -> tuple[str, tuple[str, ...]]:
    text = " ".join(spelling.lower().split())
    found = re.search(r"\s*\(([\w\s,]*)\)", text)
    parameters = tuple(p.strip() for p in found[1].split(",")) if found else ()
    base = text.replace(found[0], "", 1) if found else text
    return _SYNONYMS.get(base, base), parameters
