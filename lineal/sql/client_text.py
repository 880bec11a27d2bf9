"""Takes out of a dump or script what its command-line client reads, and the server never sees."""

import re

_FLAGS = re.IGNORECASE | re.MULTILINE | re.DOTALL
_COPIED_ROWS = re.compile(r"^(COPY\s[^;\n]*\sFROM\s+STDIN\b[^;\n]*;)[ \t\r]*$.*?^\\\.\r?$", _FLAGS)
_DELIMITER = re.compile(r"^[ \t]*DELIMITER[ \t]+(\S+)[ \t\r]*$", _FLAGS)


def as_sent(script: str, family: str) -> str:
    if family == "postgres" and (last_rows := script.rfind("\n\\.")) > 0:
        # Past the last end mark, each COPY would search all the rest for one.
        end = last_rows + len("\n\\.")
        return _COPIED_ROWS.sub(r"\1", script[:end]) + script[end:]
    if family == "mysql":
        start, *rest = _DELIMITER.split(script)
        ended = (
            re.sub(rf"(?m){re.escape(mark)}[ \t\r]*$", ";", text)
            for mark, text in zip(rest[::2], rest[1::2], strict=True)
        )
        return start + "".join(ended)
    return script
