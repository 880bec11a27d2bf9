"""Finds, among the times of a series, those that a later one can be compared with."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

HOUR = 3600
DAY = 24 * HOUR
WEEK = 7 * DAY
WEEKS_COMPARED = 4
HISTORY = (WEEKS_COMPARED + 1) * WEEK
_FEWEST_PAIRS = 4
_FEWEST_POINTS = 5
_ONE_SITTING = 2 * HOUR


class Calendar:
    """`tolerance` is how far apart two times of day may be and still count as the same."""

    def __init__(self, times: Sequence[float], tolerance: float) -> None:
        self.times = times
        self._tolerance = tolerance

    def nearest(self, moment: float) -> int | None:
        times = self.times
        index = bisect_left(times, moment)
        if index == len(times) or (index and moment - times[index - 1] < times[index] - moment):
            index -= 1
        return index if times and abs(times[index] - moment) < self._tolerance else None

    def peers(self, index: int) -> list[tuple[int, int]]:
        """The points at this time of earlier weeks, latest first, each with its age in weeks."""
        found = (
            (self.nearest(self.times[index] - weeks * WEEK), weeks) for weeks in range(1, WEEKS_COMPARED + 1)
        )
        return [(peer, weeks) for peer, weeks in found if peer is not None]

    @cached_property
    def weekly_pairs(self) -> list[tuple[int, int]]:
        """Each point that has a peer a week before, after that peer. Empty if they are too few."""
        found = ((self.nearest(time - WEEK), index) for index, time in enumerate(self.times))
        pairs = [(peer, index) for peer, index in found if peer is not None]
        return pairs if len(pairs) >= _FEWEST_PAIRS else []

    def has_range(self, index: int) -> bool:
        """Whether the earlier points show all that is usual: they cover a week, or no rhythm fits between."""
        span = self.times[index] - self.times[0]
        return index >= _FEWEST_POINTS and not _ONE_SITTING < span < WEEK

    def can_judge(self, index: int) -> bool:
        return self.has_range(index) or (len(self.peers(index)) > 1 and bool(self.weekly_pairs))
