"""Cells and phrases that several sections share."""

import math
from collections.abc import Mapping

from app.analysis.report.numbers import fixed, interval, p_phrase, p_value

ESTIMATE_HEADER = ("Estimate", "95% CI", "z", "p")
EXPECTED_SCORE = (
    "A trial's expected score is the best path sum given what the clicks revealed, with hidden nodes at "
    "their mean, less the clicks at the unscaled fee. It does not depend on the path that was then taken."
)
ALPHA = 0.05


def estimate_cells(term: Mapping[str, float]) -> list[str]:
    return [
        fixed(term["estimate"], 3),
        interval(term["low"], term["high"], 3),
        fixed(term["z"]),
        p_value(term["p"]),
    ]


def estimate_phrase(term: Mapping[str, float]) -> str:
    return f"95% CI {interval(term['low'], term['high'])}, {p_phrase(term['p'])}"


def mean_and_sd(summary: Mapping[str, float], decimals: int = 2) -> str:
    mean = fixed(summary["mean"], decimals)
    return mean if math.isnan(summary["sd"]) else f"{mean} ({fixed(summary['sd'], decimals)})"


def verdict(p: float) -> str:
    return "a significant difference" if p < ALPHA else "no significant difference"
