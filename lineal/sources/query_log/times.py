"""Times as warehouses export them, and as spreadsheets then save them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache

_EPOCH = re.compile(r"\d{10,19}(\.\d+)?|\d\.\d+[eE]\+?(9|1\d)")
_LATEST_TIME = 5e10
_DATE_AND_CLOCK = re.compile(r"(.+?)(?:[ T](\d\d?:.*))?")
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y")


def seconds_of(text: str) -> float:
    """UTC, unless it has an offset. Raises `ValueError` for a date that could be read in two ways."""
    text = text.removesuffix(" UTC")
    try:
        moment = datetime.fromisoformat(text.replace(" +", "+").replace(" -", "-").replace(" Z", "Z"))
    except ValueError:
        if _EPOCH.fullmatch(text):
            seconds = float(text)
            while seconds > _LATEST_TIME:  # Milliseconds, or finer.
                seconds /= 1000
            return seconds
        moment = _only_reading(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _only_reading(text: str) -> datetime:
    parts = _DATE_AND_CLOCK.fullmatch(" ".join(text.split()))
    day, clock = parts.groups("00:00") if parts else ("", "")
    clock = re.sub(r"^(?=\d:)", "0", clock.replace(" ", ""))
    if len(days := _readings(day)) == 1:
        with suppress(ValueError):
            return datetime.fromisoformat(f"{min(days)}T{clock}")
    raise ValueError(f"the time {text[:40]!r} cannot be read for sure. Export it like 2026-01-31 09:30:00.")


@lru_cache(maxsize=1024)
def _readings(day: str) -> set[date]:
    found = set()
    for spelling in _DATES:
        with suppress(ValueError):
            found.add(datetime.strptime(day, spelling).date())
    return found
