"""Judges a measurement against its own history: the same time of earlier weeks, or else the whole range."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median, median_high, median_low
from typing import NamedTuple

from lineal.analysis.incidents.calendar import DAY, HOUR, Calendar
from lineal.model.signals import Metric

_SPREADS = 6
"""How many standard deviations of the week-to-week change are still usual."""
_MAD_TO_DEVIATION = 1.48


class Leeway(NamedTuple):
    """The least departure that is worth a word, however steady the history."""

    share: float
    amount: float = 0
    chance: float = 0
    """Multiples of the square root, by which a count varies by chance alone."""
    only_up: bool = False
    tolerance: float = DAY / 2

    def covers(self, value: float, usual: float) -> bool:
        size = abs(usual)
        allowed = max(self.share * size, self.amount, self.chance * math.sqrt(size))
        return (value - usual if self.only_up else abs(value - usual)) <= allowed


_QUANTILE = Leeway(0.3)
LEEWAYS: dict[Metric, Leeway] = {
    # What a run writes, and the age that a check finds, depend on the hour.
    "rows_written": Leeway(0.15, chance=4, tolerance=3 * HOUR),
    "age": Leeway(0.5, 3 * HOUR, only_up=True, tolerance=3 * HOUR),
    "row_count": Leeway(0.15, chance=4),
    "duration": Leeway(1, 60, only_up=True),
    "null_share": Leeway(0.5, 0.005, only_up=True),
    "distinct": Leeway(0.2, chance=4),
    "p10": _QUANTILE,
    "median": _QUANTILE,
    "p90": _QUANTILE,
}


class Shift(NamedTuple):
    value: float
    usual: float
    of_growth: bool = False
    """Both are what a table gained in a day."""


@dataclass
class Track:
    """One metric of a dataset or column, oldest first."""

    metric: Metric
    column: str | None
    times: Sequence[float]
    values: Sequence[float]
    run_ids: Sequence[int]

    @cached_property
    def _calendar(self) -> Calendar:
        return Calendar(self.times, LEEWAYS[self.metric].tolerance)

    @property
    def has_history(self) -> bool:
        return self._calendar.can_judge(len(self.times) - 1)

    def shifts(self, since: float) -> dict[int, Shift]:
        """The points from `since` on that are out of the ordinary, by index."""
        if self.metric not in LEEWAYS:
            return {}
        found = self._growth_shifts(since) if self.metric in ("row_count", "rows_written") else {}
        for index, time in enumerate(self.times):
            if time >= since and (usual := self._usual_instead(index, found)) is not None:
                found[index] = Shift(self.values[index], usual)
        return dict(sorted(found.items()))

    def _usual_instead(self, index: int, shifted: dict[int, Shift]) -> float | None:
        leeway, value, peers = LEEWAYS[self.metric], self.values[index], self._calendar.peers(index)
        if len(peers) > 1:
            if all(leeway.covers(value, self.values[peer]) for peer, _ in peers[:2]):
                return None
            if self._calendar.weekly_pairs:
                return self._by_the_week(value, peers)
        at_odd_hour = not peers and self._calendar.weekly_pairs
        if at_odd_hour or not self._calendar.has_range(index):
            return None
        return self._by_range(
            value, [each for at, each in enumerate(self.values[:index]) if at not in shifted]
        )

    def _by_the_week(self, value: float, peers: list[tuple[int, int]]) -> float | None:
        unit, trend, spread = self._weekly_change
        scaled = math.asinh(value / unit)
        guesses = [math.asinh(self.values[peer] / unit) + weeks * trend for peer, weeks in peers]
        # Of two middle weeks that disagree, either may be the odd one.
        expected = min(max(scaled, median_low(guesses)), median_high(guesses))
        usual = math.sinh(expected) * unit
        is_within = abs(scaled - expected) <= _SPREADS * spread
        return None if is_within or LEEWAYS[self.metric].covers(value, usual) else usual

    @cached_property
    def _weekly_change(self) -> tuple[float, float, float]:
        """A unit, and the trend and spread on a scale that is logarithmic above it, and takes any sign."""
        unit = median(map(abs, self.values)) / 20 or LEEWAYS[self.metric].amount or 1
        scaled = [math.asinh(value / unit) for value in self.values]
        changes = [scaled[index] - scaled[peer] for peer, index in self._calendar.weekly_pairs]
        trend = median(changes)
        return unit, trend, _MAD_TO_DEVIATION * median(abs(change - trend) for change in changes)

    def _by_range(self, value: float, earlier: list[float]) -> float | None:
        low, high = min(earlier), max(earlier)
        # A count cannot fall by a wide range's whole width.
        lowest = max(low - (high - low), low * low / high) if low > 0 else low - (high - low)
        if lowest <= value <= high + (high - low):
            return None
        return None if LEEWAYS[self.metric].covers(value, low if value < low else high) else median(earlier)

    def _growth_shifts(self, since: float) -> dict[int, Shift]:
        """Half a day's load hardly moves the size of a table that keeps, or rewrites, every day's."""
        before = (self._calendar.nearest(time - DAY) for time in self.times)
        gains = {at: self.values[at] - self.values[was] for at, was in enumerate(before) if was is not None}
        if not gains or sum(gain < 0 for gain in gains.values()) > len(gains) / 10:
            return {}
        indexes = list(gains)
        growth = Track(self.metric, None, [self.times[at] for at in indexes], list(gains.values()), ())
        return {
            indexes[at]: Shift(growth.values[at], usual, of_growth=True)
            for at, time in enumerate(growth.times)
            if time >= since and (usual := growth._usual_instead(at, {})) is not None
        }
