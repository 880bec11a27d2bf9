"""Hides string literals and drops comments."""

import re
from collections.abc import Callable


def mask_template(text: str, dialect: str, mask: Callable[[str], str]) -> str:
    def replace(found: re.Match[str]) -> str:
        return "" if found[1] is None else f"'{mask(found[1])}'"

    return re.sub(r"'((?:[^']|'')*)(?:'|\Z)|--[^\n]*|/\*.*?\*/", replace, text, flags=re.S)
