"""Means with their intervals, and tests between groups. Too little data gives NaN, never an error."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd
import scipy  # It loads `stats` on first use, which a learning curve can do without.
from scipy.special import stdtr, stdtrit

# Below this, a spread is rounding error.
NO_SPREAD = 1e-9
ALL_TIED = "every participant has the same value"
_REFERENCE_NAMES = ("control", "none", "baseline")


class CannotTest(Exception):
    """The message completes "This test could not be run: ..."."""


class Estimate(NamedTuple):
    """From one group of participants, with an error that counts people and not trials."""

    value: float = math.nan
    se: float = math.nan
    df: float = math.nan

    @classmethod
    def mean_of(cls, values: pd.Series) -> "Estimate":
        values = values.dropna()
        return cls(values.mean(), values.sem(), len(values) - 1)

    def minus(self, other: "Estimate") -> "Estimate":
        """For two separate groups, with Satterthwaite's degrees of freedom."""
        se = math.hypot(self.se, other.se)
        df = se**4 / (self.se**4 / self.df + other.se**4 / other.df) if se > NO_SPREAD else math.nan
        return Estimate(self.value - other.value, se, df)

    def tested(self) -> dict[str, float]:
        se = self.se if self.se > NO_SPREAD else math.nan
        half, t = stdtrit(self.df, 0.975) * se, self.value / se
        ends = {"low": self.value - half, "high": self.value + half}
        p = 2 * stdtr(self.df, -abs(t))
        return {"estimate": self.value, "se": self.se, **ends, "t": t, "df": self.df, "p": p}


def reference_first(levels: Iterable[str]) -> list[str]:
    return sorted(set(levels), key=lambda name: (name.lower() not in _REFERENCE_NAMES, name))


def margin(sd: pd.Series | float, n: pd.Series | int) -> pd.Series | float:
    """Half the width of a mean's 95% t interval."""
    return stdtrit(n - 1, 0.975) * sd / n**0.5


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
    test = Estimate.mean_of(differences).tested()
    return {**describe(differences), "t": test["t"], "df": max(test["df"], 0), "p": test["p"]}


def welch(first: pd.Series, second: pd.Series) -> dict[str, float]:
    test = Estimate.mean_of(first).minus(Estimate.mean_of(second)).tested()
    return {key: test[key] for key in ("t", "df", "p")}


def mann_whitney(first: pd.Series, second: pd.Series) -> dict[str, float]:
    """Two-sided, with the U of `first`."""
    if rank_obstacle([first, second]):
        return {"u": math.nan, "p": math.nan}
    test = scipy.stats.mannwhitneyu(first, second)
    return {"u": test.statistic, "p": test.pvalue}


def kruskal_wallis(groups: Sequence[pd.Series]) -> dict[str, float]:
    if rank_obstacle(groups):
        return dict.fromkeys(("h", "df", "p"), math.nan)
    test = scipy.stats.kruskal(*groups)
    return {"h": test.statistic, "df": len(groups) - 1, "p": test.pvalue}


def rank_obstacle(groups: Sequence[pd.Series]) -> str | None:
    if len(groups) < 2 or min(map(len, groups)) < 2:
        return "there is too little data, as it needs two participants in each condition"
    return ALL_TIED if pd.concat(groups).nunique() < 2 else None
