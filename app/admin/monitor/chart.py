"""Where the lines, bands and ticks of a learning curve's chart go."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from app.admin.monitor.curves import Curves


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float
    end: float
    ticks: list[float]

    def at(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start), 1)


class Chart:
    width: ClassVar = 560
    height: ClassVar = 270

    def __init__(self, curves: Curves) -> None:
        self.curves = curves
        points = [point for curve in curves.values() for point in curve]
        last = max(2, *(point.trial for point in points))
        every = max(1, round(_round_step(last / 8)))
        self.x = Axis(1, last, 44, self.width - 12, sorted({1, *range(every, last + 1, every)}))

        # The band of two or three people is vast, and is cut off rather than let flatten the rest.
        low, high = min(0, *(point.mean for point in points)), max(point.mean for point in points)
        room = max(high - low, 1) / 3
        low = max(low - room, min(low, *(point.mean - point.margin for point in points)))
        high = max(low + 1, min(high + room, max(point.mean + point.margin for point in points)))
        step = _round_step((high - low) / 6)
        ticks = [index * step for index in range(math.floor(low / step), math.ceil(high / step) + 1)]
        self.y = Axis(ticks[0], ticks[-1], self.height - 42, 10, ticks)

    def line(self, condition: str) -> str:
        curve = self.curves[condition]
        # With round ends, a line from a point to itself is a dot.
        return self._points((point.trial, point.mean) for point in (curve[0], *curve))

    def band(self, condition: str) -> str:
        curve = self.curves[condition]
        upper = [(point.trial, min(point.mean + point.margin, self.y.high)) for point in curve]
        lower = [(point.trial, max(point.mean - point.margin, self.y.low)) for point in reversed(curve)]
        return self._points(upper + lower)

    def _points(self, values: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{self.x.at(x)},{self.y.at(y)}" for x, y in values)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
