"""Learning curves: a mean for each trial, with its 95% confidence interval, and their chart."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from sqlalchemy import ColumnElement, func, select

from app.storage.database import db
from app.storage.runs import Mode, Run, TrialRow
from app.studies.study import Study

# Each with the lowest value that it can take.
_MEASURES = {"Expected score": (TrialRow.expected_score, -math.inf), "Clicks": (TrialRow.n_clicks, 0)}
_COLUMNS = [column for column, _ in _MEASURES.values()]
_T_BY_DEGREES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}


class Point(NamedTuple):
    trial: int
    mean: float
    margin: float
    """Half the interval's width. 0 for a single participant, who gives none."""


Curves = dict[str, list[Point]]
"""By condition, or by the level of a factor."""


def learning_curves(
    study_id: int, mode: Mode, study: Study, *only: ColumnElement[bool], factor: str | None = None
) -> dict[str, Curves]:
    """By measure. Excluded runs are left out, and unfinished ones count as far as they got."""
    chosen = (Run.study_id == study_id, Run.mode == mode, Run.exclusion_reason.is_(None), *only)
    chosen += (TrialRow.trial.is_not(None),)
    rows = _sums_by_step(chosen, study) if study.design.has_groups else _sums_by_trial(chosen)
    pooled: dict[tuple[str, int], list[Sequence[float]]] = defaultdict(list)
    for condition, trial, *sums in rows:
        if name := study.levels.get(condition, {}).get(factor) if factor else condition:
            pooled[name, trial].append(sums)
    curves: dict[str, Curves] = defaultdict(lambda: defaultdict(list))
    for name, trial in sorted(pooled, key=lambda key: key[1]):
        count, *totals = map(sum, zip(*pooled[name, trial], strict=True))
        for measure, total, squares in zip(_MEASURES, totals[::2], totals[1::2], strict=True):
            curves[measure][name].append(Point(trial, total / count, _margin(count, total, squares)))
    return curves


def _sums(measures: Iterable[Any]) -> list[ColumnElement[Any]]:
    return [func.count(), *(func.sum(term) for measure in measures for term in (measure, measure * measure))]


def _sums_by_trial(chosen: Iterable[ColumnElement[bool]]) -> Iterable[Sequence[Any]]:
    key = Run.condition, TrialRow.trial
    query = select(*key, *_sums(_COLUMNS)).join_from(Run, TrialRow).where(*chosen).group_by(*key)
    return db.session.execute(query)


def _sums_by_step(chosen: Iterable[ColumnElement[bool]], study: Study) -> Iterator[Sequence[Any]]:
    """Numbered as in the order written, so that a point never mixes one step's trials with another's."""
    number = func.row_number().over(partition_by=(TrialRow.run_id, TrialRow.step), order_by=TrialRow.trial)
    columns = select(Run.condition, TrialRow.step, number.label("number"), *_COLUMNS)
    trials = columns.join_from(Run, TrialRow).where(*chosen).subquery()
    key, measures = trials.c[:3], trials.c[3:]
    starts = {}
    for condition, timeline in study.timelines.items():
        before = 0
        for name, step in timeline.scored.items():
            starts[condition, name], before = (before, step.trials), before + step.trials
    for condition, name, trial, *sums in db.session.execute(select(*key, *_sums(measures)).group_by(*key)):
        before, length = starts.get((condition, name), (0, 0))
        if trial <= length:  # An earlier version's steps, or their further trials, have no place here.
            yield condition, before + trial, *sums


def t_critical(degrees: int) -> float:
    """Student's two-sided 95% point, to 0.002. The series spares the server from loading SciPy."""
    return _T_BY_DEGREES.get(degrees) or 1.96 + 2.3723 / degrees + 2.8225 / degrees**2 + 2.5559 / degrees**3


def _margin(count: int, total: float, squares: float) -> float:
    if count < 2:
        return 0
    variance = max(0, squares - total * total / count) / (count - 1)
    return t_critical(count - 1) * math.sqrt(variance / count)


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
    """Where the lines, bands and ticks go."""

    width: ClassVar = 560
    height: ClassVar = 270

    def __init__(self, curves: Curves, measure: str) -> None:
        self.curves = curves
        points = [point for curve in curves.values() for point in curve]
        last = max(2, *(point.trial for point in points))
        every = max(1, round(_round_step(last / 8)))
        self.x = Axis(1, last, 44, self.width - 12, sorted({1, *range(every, last + 1, every)}))

        # The band of two or three people is vast, and is cut off rather than let flatten the rest.
        low, high = min(0, *(point.mean for point in points)), max(point.mean for point in points)
        room = max(high - low, 1) / 3
        _, least = _MEASURES[measure]
        low = max(least, low - room, min(low, *(point.mean - point.margin for point in points)))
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
