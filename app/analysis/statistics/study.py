"""All of a study's statistics: what every design gets, and the analysis that fits this one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from app.analysis.dataset import Dataset
from app.analysis.statistics.comparisons import describe, participant_means
from app.analysis.statistics.general import general_statistics
from app.analysis.statistics.sample import demographics, left_out
from app.analysis.statistics.scarcity import scarcity_statistics
from app.analysis.statistics.shaping import shaping_statistics
from app.analysis.statistics.stroop import stroop_by_participant, stroop_effects
from app.errors import UserError

RESULTS_VERSION = 1
SUMMARISED = (
    "expected_score",
    "n_clicks",
    "mean_click_depth",
    "relative_reward",
    "optimal_route",
    "planning_loss",
)
_REFERENCE_NAMES = ("control", "none", "baseline")


@dataclass(frozen=True)
class Findings:
    data: Dataset
    trials: pd.DataFrame
    """The analysed trials, with their measures."""
    results: dict[str, Any]
    """What results.json holds."""

    @property
    def conditions(self) -> list[str]:
        """The reference condition comes first."""
        return list(self.results["participants"])

    def of(self, condition: str) -> pd.DataFrame:
        return self.trials[self.trials.condition == condition]


def check_phases(data: Dataset, phases: Mapping[str, int]) -> None:
    names = sorted(set(data.participants.condition.dropna()))
    lengths = data.trials.dropna(subset="trial").groupby("condition").trial.max()
    for name, last in phases.items():
        if name not in names:
            raise UserError(f"--phases names {name}, but the conditions are {', '.join(names) or 'unknown'}.")
        if name in lengths and last >= lengths[name]:
            raise UserError(f"--phases leaves {name} no slow phase: it has only {lengths[name]} trials.")


def study_statistics(
    data: Dataset, trials: pd.DataFrame, phases: Mapping[str, int], remarks: list[str]
) -> Findings:
    design, conditions = _design(trials)
    groups = {name: trials[trials.condition == name] for name in conditions}
    members = {name: list(group.participant.unique()) for name, group in groups.items()}
    results: dict[str, Any] = {
        "format_version": RESULTS_VERSION,
        "study": data.manifest.study,
        "design": design,
        "participants": {name: len(ids) for name, ids in members.items()},
        "trials": len(trials),
        "mean_expected_score": {name: group.expected_score.mean() for name, group in groups.items()},
    }
    if design == "scarcity":
        results |= scarcity_statistics(trials, conditions[0], conditions[1], phases)
    elif design == "shaping":
        results |= shaping_statistics(trials, data.environments, conditions[0], conditions[1])
    elif conditions:
        results |= general_statistics(trials, conditions)
    cautions = _cautions(data)
    if phases and design != "scarcity":
        cautions.append("--phases was not used: it needs two conditions, of which one withholds scores.")
    results |= {
        "measures": {
            measure: {name: describe(participant_means(group, measure)) for name, group in groups.items()}
            for measure in SUMMARISED
        },
        "demographics": {name: demographics(data, ids) for name, ids in members.items()},
        "demographics_overall": demographics(data, data.included()),
        "stroop": stroop_effects(*stroop_by_participant(data)),
        "left_out": left_out(data),
        "cautions": cautions,
        "notes": [*data.notes, *remarks],
    }
    return Findings(data, trials, results)


def _design(trials: pd.DataFrame) -> tuple[str, list[str]]:
    """The analysis that fits, and the conditions with the reference first."""
    conditions = sorted(set(trials.condition), key=lambda name: (name.lower() not in _REFERENCE_NAMES, name))
    treatments = {"scarcity": ~trials.feedback_shown, "shaping": trials.delay_rule == "shaping"}
    for design, treated_trials in treatments.items():
        treated = set(trials.condition[treated_trials])
        if len(conditions) == 2 and len(treated) == 1:
            return design, sorted(conditions, key=lambda name: name in treated)
    return "general", conditions


def _cautions(data: Dataset) -> list[str]:
    """What a reader should know before trusting any number."""
    people = data.participants[data.participants.participant.isin(data.included())]
    cautions = [
        f"{count:,} of the {len(people):,} analysed runs {'is' if count == 1 else 'are'} {what}."
        for mode, what in (("simulated", "simulated"), ("preview", "marked as a preview or a test"))
        if (count := int((people["mode"] == mode).sum()))
    ]
    if people.version.nunique() > 1:
        versions = ", ".join(map(str, sorted(people.version.dropna().unique())))
        cautions.append(f"Runs on versions {versions} of the study are pooled.")
    return cautions
