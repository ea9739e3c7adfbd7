"""The sections for a study in which one condition is shaped by delays."""

import math

import numpy as np

from app.analysis.report.document import Report
from app.analysis.report.numbers import fixed, p_phrase, p_value, percent
from app.analysis.report.study.curves import BANDS, add_legend, draw_curves
from app.analysis.report.study.tables import verdict
from app.analysis.report.style import colour
from app.analysis.statistics.shaping import OUTCOMES, as_shares, sigmoid
from app.analysis.statistics.study import Findings

SUBTITLE = (
    "Learning to plan from delay penalties, analysed as in Lieder, Krueger, Callaway & Griffiths (2017)"
)

_NAMES = {
    "clicks": "Clicks before moving",
    "relative_reward": "Relative reward",
    "optimal_route": "Best route",
}
_AXES = {
    "clicks": "Share of nodes",
    "relative_reward": "Worst path 0, best path 1",
    "optimal_route": "Share of trials",
}
_PARAMETERS = (
    "b0, shortfall from 1",
    "b1, starting level",
    "b2, learning rate",
    "b3, extra rate with shaping",
)


def summary(findings: Findings) -> list[str]:
    control, shaped = findings.conditions
    openings = {
        "clicks": ("Clicks before the first move averaged", fixed),
        "relative_reward": ("Relative reward averaged", fixed),
        "optimal_route": ("The share of trials on a best route was", percent),
    }
    lines = []
    for outcome, (opening, spell) in openings.items():
        found = findings.results[outcome]
        means = " and ".join(f"{spell(found['mean'][name])} in {name}" for name in (shaped, control))
        line = f"{opening} {means}"
        if not math.isnan((test := found["welch"])["p"]):
            statistic = f"Welch's t({fixed(test['df'], 1)}) = {fixed(test['t'])}"
            line += f": {verdict(test['p'])} ({statistic}, {p_phrase(test['p'])})"
        if not found["problem"]:
            line += (
                f". Shaping changed the curve's learning rate by {fixed(found['beta'][3])} "
                f"(F(1,\u00a0{found['df']}) = {fixed(found['f_nested'])}, {p_phrase(found['p_nested'])})"
            )
        lines.append(f"{line}.")
    return lines


def add_sections(report: Report, findings: Findings) -> None:
    report.section("Learning curves")
    report.paragraph(
        "Relative reward places a trial's score, after fees, between its worst path (0) and its best (1). "
        "Where paths tie for best, any of them counts as a best route."
    )
    _add_curves(report, findings)
    _add_parameters(report, findings)
    _add_tests(report, findings)
    _add_delays(report, findings)


def _add_curves(report: Report, findings: Findings) -> None:
    shares = as_shares(findings.trials, findings.data.environments)
    trial = np.linspace(1, shares.trial.max(), 200)
    with report.figure(
        "learning-curves", f"Learning by trial: {BANDS}. Lines are the fitted sigmoids."
    ) as figure:
        for axes, (outcome, measure) in zip(figure.subplots(1, 3), OUTCOMES.items(), strict=True):
            found = findings.results[outcome]
            draw_curves(axes, shares, findings.conditions, measure, joined=False)
            for shaped in () if found["problem"] else (0, 1):
                axes.plot(trial, sigmoid(found["beta"], trial, shaped), color=colour(shaped))
            axes.set(title=_NAMES[outcome], ylabel=_AXES[outcome])
        add_legend(figure, findings.results["participants"])


def _add_parameters(report: Report, findings: Findings) -> None:
    report.method(
        "Each measure is fitted by least squares over all trials with y = (1 "
        "− b0) / (1 + exp(−(b1 + (b2 + b3 c) t))), "
        f"where t is the trial and c is 1 in {findings.conditions[1]}."
    )
    rows = []
    for outcome, name in _NAMES.items():
        found = findings.results[outcome]
        if found["problem"]:
            report.warning(f"{name} has no sigmoid: {found['problem']}.")
            continue
        for place, parameter in enumerate(_PARAMETERS):
            beta, se, t, p = (found[key][place] for key in ("beta", "se", "t", "p"))
            rows.append(["" if place else name, parameter, fixed(beta, 3), fixed(se, 3), t, p_value(p)])
    if rows:
        report.table("The sigmoids' parameters.", ["Measure", "Parameter", "Estimate", "SE", "t", "p"], rows)


def _add_tests(report: Report, findings: Findings) -> None:
    report.section("Differences between conditions")
    report.method(
        "The nested F compares each sigmoid with one in which b3 = 0, and "
        "the ANOVA is of condition × trial with "
        "type III sums of squares. Both treat a participant's trials as independent, which overstates the "
        "evidence. Welch's test, on one mean for each participant, does not."
    )
    rows = []
    for outcome, name in _NAMES.items():
        found, welch = findings.results[outcome], findings.results[outcome]["welch"]
        rows += [
            [name, "Nested F", f"1, {found['df']}", found["f_nested"], p_value(found["p_nested"])],
            [
                "",
                "ANOVA F of condition",
                f"1, {found['df_condition']}",
                found["f_condition"],
                p_value(found["p_condition"]),
            ],
            ["", "Welch's t", fixed(welch["df"], 1), welch["t"], p_value(welch["p"])],
        ]
    report.table("Tests of the effect of shaping.", ["Measure", "Test", "df", "Statistic", "p"], rows)
    if any(math.isnan(findings.results[outcome]["welch"]["p"]) for outcome in _NAMES):
        report.warning("A dash marks a test for which there is too little data, or too little variation.")


def _add_delays(report: Report, findings: Findings) -> None:
    trials = findings.trials.dropna(subset="shaping_delays")
    if trials.empty:
        return
    trials = trials.assign(seconds=trials.shaping_delays.map(sum))
    means = trials.groupby("condition").seconds.mean()
    caption = (
        f"The waiting that the shaping rule gives each trial: {BANDS}. Less is better planning. "
        f"In {findings.conditions[0]} it was computed afterwards, and nobody served it. Means: "
        f"{', '.join(f'{fixed(seconds, 1)} s in {name}' for name, seconds in means.items())}."
    )
    with report.figure("shaping-delays", caption, height=2.6) as figure:
        axes = figure.subplots()
        draw_curves(axes, trials, findings.conditions, "seconds")
        axes.set_ylabel("Shaping delay (s)")
        axes.set_ylim(bottom=0)
        add_legend(figure, findings.results["participants"])
