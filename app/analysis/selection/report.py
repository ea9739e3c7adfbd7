"""The report of a model comparison."""

from pathlib import Path

import numpy as np
from matplotlib.ticker import PercentFormatter

from app.analysis.fitting.descent import BOUNDS
from app.analysis.fitting.method import free_parameters
from app.analysis.models import Model
from app.analysis.report import Report
from app.analysis.report.numbers import interval, percent
from app.analysis.report.style import GREY, INK
from app.analysis.selection.curves import FAMILY_COLOURS, Curves, draw_curves
from app.analysis.selection.fits import ConditionFits
from app.analysis.selection.gibbs import Standing

Comparison = dict[str, dict[str, dict[str, Standing]]]
"""By condition, partition and family."""

_QUESTIONS = {
    "mechanism": "What do people learn from?",
    "self_evaluation": "Do people learn from their own evaluation of a plan?",
    "pseudo_rewards": "Is finding a better plan a reward in itself (a pseudo-reward)?",
}
_MECHANISMS = (
    "vanilla: learns only from the score shown.",
    "self: learns only from what it expects its plan to be worth.",
    "combination: learns from a weighted mean of the two.",
    "env: learns from the score when it is shown, and from its expectation otherwise. Where every score was "
    "shown, it counts as vanilla.",
)
_STANDING_HEADER = ("Share", "95% interval", "Exceedance")
CLOSE_BIC = 2


def write_report(
    out: Path,
    conditions: dict[str, ConditionFits],
    comparison: Comparison,
    bootstraps: int,
    curves: Curves | None,
    caveats: list[str],
) -> None:
    sizes = ", ".join(f"{len(fits.participants)} in {name or 'all'}" for name, fits in conditions.items())
    report = Report(out, "Model comparison", f"Participants: {sizes}.")
    for caveat in caveats:
        report.warning(caveat)
    report.headline(
        {
            f"{condition}: use self-evaluation".lstrip(": "): _with_interval(found["self_evaluation"]["with"])
            for condition, found in comparison.items()
            if len(found["self_evaluation"]) == 2
        }
    )
    _families(report, comparison, bootstraps)
    report.section("Single models")
    for condition, found in comparison.items():
        ranked = sorted(found["model"].items(), key=lambda item: -item[1]["share"])
        caption = f"{condition}: each model, the largest share first. {ranked[0][0]} leads.".lstrip(": ")
        rows = [(model, *standing_cells(standing)) for model, standing in ranked]
        report.table(caption, ("Model", *_STANDING_HEADER), rows, folded=True)
    report.section("Quality of the fits")
    _agreement(report, conditions)
    _bounds(report, conditions)
    report.section("Learning curves")
    if curves:
        draw_curves(report, curves)
    else:
        report.paragraph("To see the fitted models play, give compare the folder that fit wrote.")
    report.write()


def _with_interval(standing: Standing) -> str:
    """Without any evidence the share is 50%, and only its interval shows that."""
    low, high = map(percent, standing["interval"])
    return f"{percent(standing['share'])} [{low}, {high}]"


def standing_cells(standing: Standing) -> tuple[float, str, float]:
    low, high = standing["interval"]
    return standing["share"], interval(low, high), standing["exceedance"]


def _families(report: Report, comparison: Comparison, bootstraps: int) -> None:
    report.section("Families")
    report.method(
        "Random-effects Bayesian model selection, with −BIC / 2 as the log evidence and an equal prior for "
        f"each family. Each of {bootstraps:,} bootstraps takes one repeat of every fit at random. A share is "
        "the estimated part of the population that a family explains; exceedance is the probability that its "
        "share is the largest. Run mouselab recover to learn how well this design tells the families apart."
    )
    report.bullets(_MECHANISMS)
    _draw_shares(report, comparison)
    for partition, question in _QUESTIONS.items():
        rows = [
            (condition, family, *standing_cells(standing))
            for condition, found in comparison.items()
            if len(found[partition]) > 1
            for family, standing in found[partition].items()
        ]
        if rows:
            report.table(question, ("Condition", "Family", *_STANDING_HEADER), rows)


def _draw_shares(report: Report, comparison: Comparison) -> None:
    columns = min(len(comparison), 2)
    rows = -(-len(comparison) // columns)
    caption = "The share of participants that each mechanism explains, with its 95% interval."
    with report.figure("shares", caption, height=2.7 * rows) as figure:
        panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
        for axes in panels[len(comparison) :]:
            axes.remove()
        for axes, (condition, found) in zip(panels, comparison.items(), strict=False):
            for family, standing in found["mechanism"].items():
                low, high = standing["interval"]
                axes.bar(family, standing["share"], 0.65, color=FAMILY_COLOURS.get(family, GREY))
                axes.vlines(family, low, high, color=INK, linewidth=1)
                label = percent(standing["share"])
                place = family, standing["share"]
                axes.annotate(label, place, xytext=(4, 3), textcoords="offset points")
            axes.set(title=condition, ylim=(0, 1.05))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        for axes in panels[::columns]:
            axes.set_ylabel("Share of participants")


def _agreement(report: Report, conditions: dict[str, ConditionFits]) -> None:
    rows = []
    for condition, fits in conditions.items():
        if gaps := [found[-1].bic - found[0].bic for found in fits.repeats.values() if len(found) > 1]:
            close = percent(float(np.mean(np.array(gaps) < CLOSE_BIC)))
            rows.append((condition, len(gaps), *np.quantile(gaps, [0.5, 0.9, 1]).tolist(), close))
    if not rows:
        report.warning("Each model was fitted only once, so nothing shows whether the fits converged.")
        return
    report.table(
        "How well repeats agree: the range of BIC over the repeats of one model and participant. "
        "A wide range means that a repeat stopped at a poorer optimum.",
        ("Condition", "Fits", "Median", "90th percentile", "Largest", f"Under {CLOSE_BIC}"),
        rows,
    )


def _bounds(report: Report, conditions: dict[str, ConditionFits]) -> None:
    rows = []
    for condition, fits in conditions.items():
        free = {name: free_parameters(Model(name)) for name in fits.models}
        known = [fit for found in fits.repeats.values() for fit in found if fit.at_bound is not None]
        shares = []
        for parameter in BOUNDS:
            flags = [parameter in (fit.at_bound or ()) for fit in known if parameter in free[fit.model]]
            shares.append(percent(sum(flags) / len(flags) if flags else None))
        if known:
            rows.append((condition, *shares))
    if rows:
        report.table(
            "Estimates at a bound, among the fits that have the parameter. The data says little about such "
            "a parameter, or favours a value beyond its range: do not interpret its size.",
            ("Condition", *(name.replace("_", " ").capitalize() for name in BOUNDS)),
            rows,
        )
