"""Times as people type them."""

import re
import time
from datetime import UTC, datetime, timedelta

from lineal.errors import InputError

_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 604800}


def parse_time(text: str, *, end_of_day: bool = True) -> float:
    """An ISO time (UTC unless it has an offset), a date (its end, by default) or an age such as `36h`."""
    typed = text.strip()
    if age := re.fullmatch(r"(\d{1,4}) ?([mhdw])", typed.lower()):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    try:
        moment = datetime.fromisoformat(typed)
        if end_of_day and len(typed) <= len("2026-01-31"):
            moment += timedelta(days=1, microseconds=-1)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"{text!r} is not a time. Write it like 2026-01-31, 2026-01-31T09:30Z or 36h."
        ) from None
