"""Where fast learning gives way to slow: the two-line regression with the lowest BIC."""

import math
from typing import Any

import numpy as np
import pandas as pd

from app.analysis.statistics.comparisons import NO_SPREAD

NEAR_TIE_BIC = 2


def find_phases(trials: pd.DataFrame) -> dict[str, Any]:
    """For one condition. A `last_fast_trial` of None stands for a single line."""
    scores = trials.groupby("trial").expected_score
    # Least squares over all trials is weighted least squares over each trial number's mean.
    means, counts = scores.mean(), scores.count().to_numpy()
    within = float(((trials.expected_score - scores.transform("mean")) ** 2).sum())
    numbers, values, n = means.index.to_numpy(float), means.to_numpy(), len(trials)

    def residual(part: slice) -> float:
        x, y, weights = numbers[part], values[part], counts[part]
        line = np.polyfit(x, y, 1, w=np.sqrt(weights))
        return float(weights @ (y - np.polyval(line, x)) ** 2)

    def bic(*parts: slice) -> float:
        squares = max(within + sum(map(residual, parts)), NO_SPREAD)
        return n * math.log(2 * math.pi * squares / n) + n + 2 * len(parts) * math.log(n)

    if len(numbers) < 4 or n <= 4:
        return {"last_fast_trial": None, "single_line_behind": math.nan, "near_ties": []}
    bics: dict[int | None, float] = {None: bic(slice(None))}
    for split in range(2, len(numbers) - 1):
        bics[int(numbers[split - 1])] = bic(slice(split), slice(split, None))
    best, *others = sorted(bics, key=lambda split: bics[split])
    return {
        "last_fast_trial": best,
        "single_line_behind": bics[None] - bics[best],
        "near_ties": [
            {"last_fast_trial": split, "behind": bics[split] - bics[best]}
            for split in others
            if bics[split] - bics[best] < NEAR_TIE_BIC
        ],
    }
