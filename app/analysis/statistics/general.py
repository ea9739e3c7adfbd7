"""For any design: one mixed model of learning, and the conditions compared block by block."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from app.analysis.statistics.comparisons import describe, kruskal_wallis, participant_means
from app.analysis.statistics.mixed import MixedModel


def general_statistics(trials: pd.DataFrame, conditions: Sequence[str]) -> dict[str, Any]:
    """The first condition is the reference."""
    return {"mixed_model": _learning_model(trials, conditions), "blocks": _blocks(trials, conditions)}


def _learning_model(trials: pd.DataFrame, conditions: Sequence[str]) -> dict[str, Any]:
    # Counted from the first trial, so that a condition's own term is the difference at the outset.
    earlier = trials.trial - 1
    levels = {f"condition[{name}]": trials.condition == name for name in conditions[1:]}
    slopes = {f"trial_x_{term}": earlier * member for term, member in levels.items()}
    terms = {"trial": earlier, **levels, **slopes}
    # A change of environment moves scores for reasons that are not learning.
    for name in trials.environment.unique()[1:]:
        widened = {**terms, f"environment[{name}]": trials.environment == name}
        if np.linalg.matrix_rank(pd.DataFrame(widened).assign(intercept=1).to_numpy(float)) > len(widened):
            terms = widened
    model = MixedModel(trials.expected_score, terms, trials.participant)
    return {
        **model.details,
        "reference": conditions[0],
        "terms": {term: model.coefficient(term) for term in model.terms},
        "slopes": {
            name: model.contrast({"trial": 1, f"trial_x_condition[{name}]": 1}) for name in conditions
        },
        "slopes_differ": model.joint_test(list(slopes)) if slopes else None,
    }


def _blocks(trials: pd.DataFrame, conditions: Sequence[str]) -> list[dict[str, Any]]:
    blocks = []
    for number, block in trials.groupby(trials.block.fillna(1)):
        means = {
            name: participant_means(block[block.condition == name], "expected_score") for name in conditions
        }
        steps = block.step.dropna().unique()
        blocks.append(
            {
                "block": int(number),
                "step": steps[0] if len(steps) == 1 else None,
                "expected_score": {name: describe(values) for name, values in means.items()},
                "kruskal_wallis": kruskal_wallis([values for values in means.values() if len(values)]),
            }
        )
    return blocks
