"""Matches the names and patterns that declarations use."""

from fnmatch import fnmatchcase


def names_match(pattern: str, name: str) -> bool:
    """Whether the pattern matches the full name or an ending of it, in any letter case."""
    # Only `*` is special: brackets and question marks occur in real names.
    glob = pattern.lower().replace("[", "[[]").replace("?", "[?]")
    folded = name.lower()
    return any(fnmatchcase(folded, start + glob) for start in ("", "*.", "*/"))
