"""Means with their intervals, and tests between groups. Too little data gives NaN, never an error."""

import math
from collections.abc import Sequence

import pandas as pd
from scipy import stats

# Below this, a spread is rounding error.
NO_SPREAD = 1e-9


def margin(sd: pd.Series | float, n: pd.Series | int) -> pd.Series | float:
    """Half the width of a mean's 95% t interval."""
    return stats.t.ppf(0.975, n - 1) * sd / n**0.5


def describe(values: pd.Series) -> dict[str, float]:
    values = values.dropna().astype(float)
    mean, sd = values.mean(), values.std()
    half = margin(sd, len(values)) if len(values) > 1 else math.nan
    return {"n": len(values), "mean": mean, "sd": sd, "low": mean - half, "high": mean + half}


def participant_means(trials: pd.DataFrame, measure: str) -> pd.Series:
    return trials[measure].astype(float).groupby(trials.participant).mean().dropna()


def learning_curve(trials: pd.DataFrame, measure: str) -> pd.DataFrame:
    """By trial number, the mean over participants and its 95% interval."""
    curve = trials[measure].astype(float).groupby(trials.trial).agg(["mean", "std", "count"])
    curve = curve[curve["count"] > 0]
    half = margin(curve["std"], curve["count"])
    return curve.assign(low=curve["mean"] - half, high=curve["mean"] + half)


def one_sample(differences: pd.Series) -> dict[str, float]:
    found = describe(differences)
    t = found["mean"] / found["sd"] * math.sqrt(found["n"]) if found["sd"] > NO_SPREAD else math.nan
    df = max(found["n"] - 1, 0)
    return {**found, "t": t, "df": df, "p": 2 * stats.t.sf(abs(t), df)}


def welch(first: pd.Series, second: pd.Series) -> dict[str, float]:
    if min(len(first), len(second)) < 2 or max(first.std(), second.std()) < NO_SPREAD:
        return dict.fromkeys(("t", "df", "p"), math.nan)
    shares = [group.var() / len(group) for group in (first, second)]
    df = sum(shares) ** 2 / (shares[0] ** 2 / (len(first) - 1) + shares[1] ** 2 / (len(second) - 1))
    t = (first.mean() - second.mean()) / math.sqrt(sum(shares))
    return {"t": t, "df": df, "p": 2 * stats.t.sf(abs(t), df)}


def mann_whitney(first: pd.Series, second: pd.Series) -> dict[str, float]:
    """Two-sided, with the U of `first`."""
    if not _can_rank([first, second]):
        return {"u": math.nan, "p": math.nan}
    test = stats.mannwhitneyu(first, second)
    return {"u": test.statistic, "p": test.pvalue}


def kruskal_wallis(groups: Sequence[pd.Series]) -> dict[str, float]:
    if not _can_rank(groups):
        return dict.fromkeys(("h", "df", "p"), math.nan)
    test = stats.kruskal(*groups)
    return {"h": test.statistic, "df": len(groups) - 1, "p": test.pvalue}


def _can_rank(groups: Sequence[pd.Series]) -> bool:
    return len(groups) > 1 and min(map(len, groups)) > 1 and pd.concat(groups).nunique() > 1
