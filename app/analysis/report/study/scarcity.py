"""The sections for a study in which one condition withholds scores."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from app.analysis.report.document import Report
from app.analysis.report.numbers import fixed, interval, p_phrase
from app.analysis.report.study.curves import BANDS, LABELS, draw_curve
from app.analysis.report.study.tables import (
    ESTIMATE_HEADER,
    EXPECTED_SCORE,
    estimate_cells,
    estimate_phrase,
    verdict,
)
from app.analysis.report.style import GREY, INK
from app.analysis.statistics.phases import NEAR_TIE_BIC
from app.analysis.statistics.study import Findings

SUBTITLE = "Learning to plan when feedback is scarce, analysed as in Srinivas, He & Lieder (2023)"


def summary(findings: Findings) -> list[str]:
    results, (control, scarce) = findings.results, findings.conditions
    means = " and ".join(f"{fixed(mean)} in {name}" for name, mean in results["mean_expected_score"].items())
    shown = findings.of(scarce).feedback_shown.mean()
    lines = [f"The mean expected score was {means}, where {shown:.0%} of scores were shown."]
    for phase in ("fast", "slow"):
        slope, gap = results[phase]["trial"], results[phase]["trial_x_condition"]
        if not math.isnan(slope["p"]):
            span = f"In the {phase} phase" if any(results["last_fast_trial"].values()) else "Over all trials"
            lines.append(
                f"{span}, it changed by {fixed(slope['estimate'])} points a trial in {control} "
                f"({estimate_phrase(slope)}) and by "
                f"{fixed(slope['estimate'] + gap['estimate'])} in {scarce}: "
                f"{verdict(gap['p'])} ({p_phrase(gap['p'])})."
            )
        silent = results[phase]["without_feedback"]
        if not math.isnan(silent["p"]) and not math.isnan(slope["p"]):
            lines[-1] += (
                " A trial without feedback changed it by "
                f"{fixed(silent['estimate'])} ({estimate_phrase(silent)})."
            )
    if not math.isnan((test := results["slow_phase_means"]["mann_whitney"])["p"]):
        means = " and ".join(fixed(results["slow_phase_means"][name]["mean"]) for name in (control, scarce))
        lines.append(f"Participants' slow-phase means were {means}: {verdict(test['p'])} ({_u_test(test)}).")
    return lines


def add_sections(report: Report, findings: Findings) -> None:
    report.section("Learning curves")
    report.paragraph(EXPECTED_SCORE)
    _add_curves(report, findings)
    _add_phases(report, findings.results)
    report.section("Learning in each phase")
    report.method(
        "In each phase, two linear mixed models of expected score with a "
        "random intercept for each participant "
        "(REML, Wald tests): one on trial × condition, and one on the "
        "earlier trials with feedback × condition "
        "and the earlier trials without."
    )
    for phase in ("fast", "slow"):
        _add_models(report, findings, phase)
    _add_slow_means(report, findings)


def _add_curves(report: Report, findings: Findings) -> None:
    caption = (
        f"Expected score by trial: {BANDS}. Black lines are least-squares fits within each phase, "
        "and a dashed line divides the fast phase from the slow."
    )
    lengths = [findings.of(name).trial.max() for name in findings.conditions]
    with report.figure("learning-curves", caption, height=3.1) as figure:
        panels = figure.subplots(1, 2, sharey=True, width_ratios=np.sqrt(lengths).tolist())
        for place, (axes, name) in enumerate(zip(panels, findings.conditions, strict=True)):
            draw_curve(axes, findings.of(name), "expected_score", place, joined=False)
            _draw_phases(axes, findings.of(name), findings.results["last_fast_trial"][name])
            axes.set_title(f"{name} (n = {findings.results['participants'][name]:,})")
        panels[0].set_ylabel(LABELS["expected_score"])


def _draw_phases(axes: Axes, trials: pd.DataFrame, last_fast: int | None) -> None:
    for _, phase in trials.groupby(trials.trial > (last_fast or 0)):
        if phase.trial.nunique() > 1:
            ends = [phase.trial.min(), phase.trial.max()]
            axes.plot(
                ends,
                np.polyval(np.polyfit(phase.trial, phase.expected_score, 1), ends),
                color=INK,
                linewidth=1.1,
            )
    if last_fast:
        axes.axvline(last_fast + 0.5, color=GREY, linestyle="--", linewidth=0.8)
        axes.annotate(
            f"slow phase from trial {last_fast + 1}",
            (last_fast + 0.5, 0.03),
            xycoords=axes.get_xaxis_transform(),
            xytext=(4, 0),
            textcoords="offset points",
            fontsize=8,
        )


def _add_phases(report: Report, results: dict[str, Any]) -> None:
    def split(last_fast: int | None) -> str:
        return str(last_fast or "one phase")

    report.method(
        "Each condition is split after the trial at which two regression lines give the lowest BIC, unless a "
        "single line does better or --phases gave the split. A near tie "
        f"is within {NEAR_TIE_BIC} of the lowest."
    )
    rows = [
        [
            name,
            split(results["last_fast_trial"][name]),
            split(found["last_fast_trial"]),
            found["single_line_behind"],
            ", ".join(
                f"{split(tie['last_fast_trial'])}\u00a0(+{fixed(tie['behind'])})"
                for tie in found["near_ties"][:6]
            )
            or "none",
        ]
        for name, found in results["phase_search"].items()
    ]
    header = ["Condition", "Used here", "Lowest BIC", "A single line's ΔBIC", "Near ties (ΔBIC)"]
    report.table("The last trial of the fast phase.", header, rows)


def _add_models(report: Report, findings: Findings, phase: str) -> None:
    (control, scarce), found = findings.conditions, findings.results[phase]
    single = [name for name, last in findings.results["last_fast_trial"].items() if not last]
    if phase == "fast" and single:
        report.warning(
            f"There is no fast phase to compare, as {' and '.join(single)} had a single phase. "
            "All the trials of such a condition count as slow."
        )
        return
    for name, model in found["models"].items():
        if model["problem"]:
            report.warning(
                f"The {phase} phase's model {name.replace('_', ' ')} has no estimates: {model['problem']}."
            )
    labels = {
        "trial": f"Trial, in {control}",
        "trial_x_condition": f"Trial × condition ({scarce} − {control})",
        "with_feedback": f"Trial with feedback, in {control}",
        "without_feedback": "Trial without feedback",
        "with_feedback_x_condition": "Trial with feedback × condition",
        "contrast_between": f"Contrast: with feedback in {control} − without",
        "contrast_within": f"Contrast: with feedback in {scarce} − without",
    }
    rows = [
        [label, *estimate_cells(found[term])]
        for term, label in labels.items()
        if not math.isnan(found[term]["p"])
    ]
    if rows:
        size = f"{found['models']['by_trial']['trials']:,} trials"
        caption = (
            f"The {phase} phase ({size}): the change in expected score, in points, for each trial played."
        )
        report.table(caption, ["Term", *ESTIMATE_HEADER], rows)


def _add_slow_means(report: Report, findings: Findings) -> None:
    found = findings.results["slow_phase_means"]
    report.subsection("The level reached")
    report.method(
        "A two-sided Mann-Whitney test on each participant's mean expected score in the slow phase, "
        f"with the U of {findings.conditions[1]}."
    )
    tested = not math.isnan(found["mann_whitney"]["p"])
    if not tested:
        report.warning("There is too little data for this test: it needs two participants in each condition.")
    report.table(
        f"Participants' slow-phase means{': ' + _u_test(found['mann_whitney']) if tested else ''}.",
        ["Condition", "n", "Mean", "SD", "95% CI"],
        [
            [
                name,
                *(found[name][key] for key in ("n", "mean", "sd")),
                interval(found[name]["low"], found[name]["high"]),
            ]
            for name in findings.conditions
        ],
    )


def _u_test(test: dict[str, float]) -> str:
    return f"U\u00a0=\u00a0{fixed(test['u'], 1).removesuffix('.0')}, {p_phrase(test['p'])}"
