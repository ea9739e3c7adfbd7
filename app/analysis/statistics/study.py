"""What results.json holds: the plan's tests, what every design gets, and the analysis that fits this one."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from app.analysis.statistics import summaries
from app.analysis.statistics.attrition import attrition, attrition_cautions
from app.analysis.statistics.comparisons import describe, participant_means, reference_first
from app.analysis.statistics.general import general_statistics
from app.analysis.statistics.reliability import scale_reliabilities
from app.analysis.statistics.sample import demographics, left_out
from app.analysis.statistics.scarcity import scarcity_statistics, sound_scarcity_statistics
from app.analysis.statistics.shaping import shaping_statistics
from app.analysis.statistics.stroop import stroop_effects
from app.dataset.tables import Dataset
from app.errors import UserError

if TYPE_CHECKING:
    from app.analysis.analyzing import Analysis

RESULTS_VERSION = 1
SUMMARISED = (
    "expected_score",
    "share_of_optimal",
    "n_clicks",
    "first_click_final",
    "mean_click_depth",
    "relative_reward",
    "optimal_route",
    "planning_loss",
)


def check_phases(data: Dataset, phases: Mapping[str, int]) -> None:
    for name, last in phases.items():
        if name not in (names := sorted(set(data.participants.condition.dropna()))):
            raise UserError(f"--phases names {name}, but the conditions are {', '.join(names) or 'unknown'}.")
        if (
            numbers := data.trials.trial[data.trials.condition == name].dropna()
        ).size and last >= numbers.max():
            raise UserError(f"--phases leaves {name} no slow phase: it has only {numbers.max()} trials.")


def find_design(trials: pd.DataFrame) -> tuple[str, list[str]]:
    """The analysis that fits, and the conditions with the reference first."""
    conditions = reference_first(trials.condition.unique())
    treatments = {"scarcity": ~trials.feedback_shown, "shaping": trials.delay_rule == "shaping"}
    if not trials.loc[treatments["shaping"], ["explain", "wait"]].all(axis=None):
        del treatments["shaping"]  # The paper's feedback had both its message and its wait.
    for design, treated_trials in treatments.items():
        treated = set(trials.condition[treated_trials].unique())
        if len(conditions) == 2 and len(treated) == 1:
            return design, sorted(conditions, key=lambda name: name in treated)
    return "general", conditions


def study_results(analysis: "Analysis") -> dict[str, Any]:
    data, trials, conditions = analysis.data, analysis.trials, analysis.conditions
    groups = {name: trials[trials.condition == name] for name in conditions}
    members = {name: list(group.participant.unique()) for name, group in groups.items()}
    measures = {
        measure: {name: describe(participant_means(group, measure)) for name, group in groups.items()}
        for measure in SUMMARISED
    }
    results: dict[str, Any] = {
        "format_version": RESULTS_VERSION,
        "study": data.manifest.study,
        "design": analysis.design,
        "participants": {name: len(ids) for name, ids in members.items()},
        "trials": len(trials),
        "mean_expected_score": {name: found["mean"] for name, found in measures["expected_score"].items()},
        "plan": {
            "source": analysis.plan.source,
            "written_beforehand": analysis.plan.written_beforehand,
            "changed_since_first_live_run": analysis.plan.changed_since,
            "exclude": analysis.plan.plan.model_dump(mode="json")["exclude"],
            "tests": {
                name: {**found.test.model_dump(mode="json"), "notes": [*found.warnings, *found.notes]}
                for name, found in analysis.test_results.items()
            },
        },
        "tests": analysis.tests.to_dict("records"),
    }
    if analysis.design == "scarcity":
        arguments = trials, conditions[0], conditions[1], analysis.phases
        results |= {**scarcity_statistics(*arguments), "sound": sound_scarcity_statistics(*arguments)}
    elif analysis.design == "shaping":
        results |= shaping_statistics(trials, data.environments, conditions[0], conditions[1])
    elif conditions:
        results |= general_statistics(trials, conditions, analysis.aligned_trials)
    return results | {
        "measures": measures,
        "demographics": {name: demographics(data, ids) for name, ids in members.items()},
        "demographics_overall": demographics(data, data.included()),
        "scales": scale_reliabilities(data),
        "stroop": stroop_effects(*analysis.stroop),
        "attrition": attrition(data),
        "left_out": left_out(data),
        "cautions": analysis.cautions,
        "notes": [*data.notes, *analysis.measures.remarks],
    }


def sample_cautions(data: Dataset) -> Iterator[str]:
    """What a reader should know before trusting any number from these participants."""
    people = data.participants[data.participants.participant.isin(data.included())]
    yield from data.cautions
    for mode, what in (("simulated", "simulated"), ("preview", "marked as a preview or a test")):
        if count := int((people["mode"] == mode).sum()):
            yield f"{count:,} of the {len(people):,} analysed runs {'is' if count == 1 else 'are'} {what}."
    versions = [str(number) for number in sorted(people.version.dropna().unique())]
    # A version that changes only the plan is the same study to a participant.
    designs = [{**data.manifest.versions.get(v, {"version": v}), "analysis": None} for v in versions]
    if any(design != designs[0] for design in designs):
        yield f"Runs on versions {', '.join(versions)} of the study are pooled."
    own = data.trials.participant.map(people.set_index("participant").condition)
    if (own.notna() & data.trials.condition.notna() & (own != data.trials.condition)).any():
        yield "trials.csv and participants.csv disagree on someone's condition. The latter was used."


def design_cautions(analysis: "Analysis") -> Iterator[str]:
    yield from attrition_cautions(attrition(analysis.data))
    if analysis.phases and analysis.design != "scarcity":
        yield "--phases was not used: it needs two conditions, of which one withholds scores."
    changed = summaries.changed_settings(analysis.measures.trials)
    if changed and analysis.design != "general":
        yield (
            f"The tests marked as published span a change of {' and of '.join(changed)}, "
            "which they may mistake for learning. The summary's slopes do not."
        )
    if analysis.plan.written_beforehand is False:
        keys = ", ".join(analysis.plan.changed_since)
        yield f"These parts of the plan are not as they were at the first live run: {keys}."


def as_json(value: Any) -> Any:
    """With plain numbers, and null for what could not be estimated."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
