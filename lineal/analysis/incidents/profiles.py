"""A dataset's column profiles over time. Each is parsed only when something asks for it."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from pydantic_core import from_json

from lineal.analysis.incidents.calendar import DAY, Calendar
from lineal.analysis.incidents.usual import LEEWAYS, Track
from lineal.model.signals import Metric

QUANTILES: tuple[Metric, ...] = ("p10", "median", "p90")
_METRICS: tuple[Metric, ...] = ("null_share", "distinct", *QUANTILES)
_LEEWAYS = [LEEWAYS[metric] for metric in _METRICS]
_SCREENED = 8
"""Of a period with more profiles than this, an evenly spread sample picks the columns to look at."""
Figures = tuple[float | None, ...]


class Profiles:
    def __init__(self, rows: Sequence[Any]) -> None:
        """Rows of time, JSON and run, oldest first."""
        self._rows = rows
        self._parsed: dict[int, dict[str, Figures]] = {}
        self._calendar = Calendar([row[0] for row in rows], DAY / 2)

    @property
    def columns(self) -> list[str]:
        return list(self._figures(len(self._rows) - 1)) if self._rows else []

    def tracks(self, column: str) -> Iterator[Track]:
        seen = [
            (at, figures, run_id)
            for index, (at, _, run_id) in enumerate(self._rows)
            if (figures := self._figures(index).get(column))
        ]
        for place, metric in enumerate(_METRICS):
            if known := [(at, each[place], run_id) for at, each, run_id in seen if each[place] is not None]:
                yield Track(metric, column, *zip(*known, strict=True))

    def last_judged(self) -> float | None:
        """The time of the latest profile, if there is enough before it to judge it by."""
        times = self._calendar.times
        return times[-1] if times and self._calendar.can_judge(len(times) - 1) else None

    def restless(self, wanted: Collection[str] | None, since: float) -> list[str]:
        """Those of the wanted columns, in lower case, that are unlike the last two weeks'."""
        period = [index for index, at in enumerate(self._calendar.times) if at >= since]
        names = [name for name in self.columns if wanted is None or name.lower() in wanted]
        found: set[str] = set()
        for index in period[:: -(len(period) // _SCREENED + 1)]:
            if len(peers := self._calendar.peers(index)) < 2:
                return names
            now = self._figures(index)
            for peer, _ in peers[:2]:
                then = self._figures(peer)
                found.update(name for name in names if not _alike(now.get(name, ()), then.get(name, ())))
        return [name for name in names if name in found]

    def _figures(self, index: int) -> dict[str, Figures]:
        if index not in self._parsed:
            self._parsed[index] = {
                each["name"]: (each["null_share"], each["distinct"], *_quantiles(each["quantiles"]))
                for each in from_json(self._rows[index][1])
            }
        return self._parsed[index]


def _quantiles(given: list[float] | None) -> Sequence[float | None]:
    return given if given and len(given) == len(QUANTILES) else (None,) * len(QUANTILES)


def _alike(now: Figures, then: Figures) -> bool:
    return now == then or all(
        value is None or usual is None or value == usual or leeway.covers(value, usual)
        for leeway, value, usual in zip(_LEEWAYS, now, then, strict=False)
    )
