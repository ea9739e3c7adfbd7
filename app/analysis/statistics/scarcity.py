"""Learning with scarce feedback, as Srinivas, He & Lieder (2023) analysed it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from app.analysis.statistics.comparisons import describe, mann_whitney, participant_means
from app.analysis.statistics.mixed import MixedModel
from app.analysis.statistics.phases import find_phases


def scarcity_statistics(
    trials: pd.DataFrame, control: str, scarce: str, phases: Mapping[str, int]
) -> dict[str, Any]:
    """`phases` overrides the search for a condition's last fast trial; 0 is a single phase."""
    search = {name: find_phases(trials[trials.condition == name]) for name in (control, scarce)}
    last_fast = {name: phases.get(name, found["last_fast_trial"]) or None for name, found in search.items()}
    shown = trials.feedback_shown.astype(int)
    earlier_with = shown.groupby(trials.participant).cumsum() - shown
    trials = trials.assign(
        with_feedback=earlier_with,
        without_feedback=trials.groupby("participant").cumcount() - earlier_with,
        scarce=trials.condition == scarce,
    )
    is_fast = trials.trial <= trials.condition.map({name: last or 0 for name, last in last_fast.items()})
    slow = trials[~is_fast]
    means = {name: participant_means(slow[slow.condition == name], "expected_score") for name in search}
    return {
        "last_fast_trial": last_fast,
        "phase_search": search,
        "fast": _phase_models(trials[is_fast]),
        "slow": _phase_models(slow),
        "slow_phase_means": {
            **{name: describe(values) for name, values in means.items()},
            "mann_whitney": mann_whitney(means[scarce], means[control]),
        },
    }


def _phase_models(trials: pd.DataFrame) -> dict[str, Any]:
    def fit(**terms: pd.Series) -> MixedModel:
        return MixedModel(trials.expected_score, {"condition": trials.scarce, **terms}, trials.participant)

    by_trial = fit(trial=trials.trial, trial_x_condition=trials.trial * trials.scarce)
    by_feedback = fit(
        with_feedback=trials.with_feedback,
        without_feedback=trials.without_feedback,
        with_feedback_x_condition=trials.with_feedback * trials.scarce,
    )
    difference = {"with_feedback": 1, "without_feedback": -1}
    return {
        **{term: by_trial.coefficient(term) for term in by_trial.terms},
        **{term: by_feedback.coefficient(term) for term in by_feedback.terms if "feedback" in term},
        "contrast_between": by_feedback.contrast(difference),
        "contrast_within": by_feedback.contrast({**difference, "with_feedback_x_condition": 1}),
        "models": {"by_trial": by_trial.details, "by_feedback": by_feedback.details},
    }
