"""Learning curves: a mean for each trial, with its 95% confidence interval."""

import math
from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import func, select

from app.storage.database import db
from app.storage.runs import Mode, Run, TrialRow

_T_BY_DEGREES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}


class Point(NamedTuple):
    trial: int
    mean: float
    margin: float
    """Half the interval's width. 0 for a single participant, who gives none."""


Curves = dict[str, list[Point]]
"""By condition."""


def learning_curves(study_id: int, mode: Mode) -> dict[str, Curves]:
    """By measure. Excluded runs are left out, and unfinished ones count as far as they got."""
    measures = {"Expected score": TrialRow.expected_score, "Clicks": TrialRow.n_clicks}
    sums = [func.sum(term) for measure in measures.values() for term in (measure, measure * measure)]
    query = (
        select(Run.condition, TrialRow.trial, func.count(), *sums)
        .join_from(Run, TrialRow)
        .where(Run.study_id == study_id, Run.mode == mode, Run.exclusion_reason.is_(None))
        .where(TrialRow.trial.is_not(None))
        .group_by(Run.condition, TrialRow.trial)
        .order_by(TrialRow.trial)
    )
    curves: dict[str, Curves] = defaultdict(lambda: defaultdict(list))
    for condition, trial, count, *totals in db.session.execute(query):
        for name, total, squares in zip(measures, totals[::2], totals[1::2], strict=True):
            curves[name][condition].append(Point(trial, total / count, _margin(count, total, squares)))
    return curves


def t_critical(degrees: int) -> float:
    """Student's two-sided 95% point, to 0.002. The series spares the server from loading SciPy."""
    return _T_BY_DEGREES.get(degrees) or 1.96 + 2.3723 / degrees + 2.8225 / degrees**2 + 2.5559 / degrees**3


def _margin(count: int, total: float, squares: float) -> float:
    if count < 2:
        return 0
    variance = max(0, squares - total * total / count) / (count - 1)
    return t_critical(count - 1) * math.sqrt(variance / count)
