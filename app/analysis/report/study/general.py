"""The sections for any other design."""

import math
import re

from app.analysis.report.document import Report
from app.analysis.report.numbers import fixed, p_phrase, p_value
from app.analysis.report.study.curves import BANDS, LABELS, add_legend, draw_curves
from app.analysis.report.study.tables import (
    ESTIMATE_HEADER,
    EXPECTED_SCORE,
    estimate_cells,
    estimate_phrase,
    mean_and_sd,
    verdict,
)
from app.analysis.report.style import GREY
from app.analysis.statistics.study import Findings

SUBTITLE = "Learning to plan in a Mouselab-MDP study"


def summary(findings: Findings) -> list[str]:
    results, model = findings.results, findings.results["mixed_model"]
    lines = []
    for name, mean in results["mean_expected_score"].items():
        slope = model["slopes"][name]
        change = f", and changed by {fixed(slope['estimate'])} points a trial ({estimate_phrase(slope)})"
        lines.append(
            f"In condition {name}, expected score averaged {fixed(mean)}{'' if model['problem'] else change}."
        )
    if (test := model["slopes_differ"]) and not model["problem"]:
        lines.append(
            f"Between the conditions' rates of change there was {verdict(test['p'])} "
            f"(χ²({test['df']}) = {fixed(test['chi2'])}, {p_phrase(test['p'])})."
        )
    return lines


def add_sections(report: Report, findings: Findings) -> None:
    report.section("Learning curves")
    report.paragraph(EXPECTED_SCORE)
    _add_curves(report, findings)
    _add_model(report, findings)
    _add_blocks(report, findings)


def _add_curves(report: Report, findings: Findings) -> None:
    # Only where a block begins at the same trial for everyone.
    starts = (
        findings.trials.groupby(["block", "participant"]).trial.min().groupby("block").agg(["min", "max"])
    )
    breaks = [start - 0.5 for start in starts["min"][starts["min"] == starts["max"]] if start > 1]
    caption = f"Expected score by trial: {BANDS}.{' Dashed lines divide the blocks.' if breaks else ''}"
    with report.figure("learning-curves", caption, height=3.4) as figure:
        axes = figure.subplots()
        draw_curves(axes, findings.trials, findings.conditions, "expected_score")
        for position in breaks:
            axes.axvline(position, color=GREY, linestyle="--", linewidth=0.8)
        axes.set_ylabel(LABELS["expected_score"])
        add_legend(figure, findings.results["participants"])


def _add_model(report: Report, findings: Findings) -> None:
    model, compared = findings.results["mixed_model"], len(findings.conditions) > 1
    report.section("Mixed model")
    report.method(
        f"A linear mixed model of expected score on trial{' × condition' if compared else ''}, with a random "
        "intercept for each participant (REML, Wald tests). The intercept is the score at the first trial"
        + (
            f" in condition {model['reference']}; the other conditions' terms are differences from it."
            if compared
            else "."
        )
    )
    if model["problem"]:
        report.warning(f"The model has no estimates: {model['problem']}.")
        return
    rows = [[_term_label(term), *estimate_cells(found)] for term, found in model["terms"].items()]
    spread = (
        f"SD {fixed(model['participant_sd'])} between participants and {fixed(model['residual_sd'])} within"
    )
    report.table(
        f"Expected score, in points ({model['trials']:,} trials; {spread}).", ["Term", *ESTIMATE_HEADER], rows
    )


def _term_label(term: str) -> str:
    label = re.sub(r"^(\w+)\[(.*)\]$", r"\1 \2", term).replace("trial_x_condition", "trial ×", 1)
    return label[0].upper() + label[1:]


def _add_blocks(report: Report, findings: Findings) -> None:
    blocks = findings.results["blocks"]
    tested = any(not math.isnan(block["kruskal_wallis"]["p"]) for block in blocks)
    if tested:
        report.method("In each block, a Kruskal-Wallis test compares the conditions on participants' means.")
    rows = []
    for block in blocks:
        test = block["kruskal_wallis"]
        rows.append(
            [
                f"{block['block']}: {block['step']}" if block["step"] else str(block["block"]),
                *map(mean_and_sd, block["expected_score"].values()),
                *([test["h"], p_value(test["p"])] if tested else []),
            ]
        )
    header = ["Block", *findings.conditions, *(["H", "p"] if tested else [])]
    report.table("Expected score by block: the mean (SD) of participants' means.", header, rows)
