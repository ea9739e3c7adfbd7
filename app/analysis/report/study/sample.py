"""The sections on who took part, and on their Stroop task."""

from collections import Counter
from typing import Any

import numpy as np

from app.analysis.analyzing import Analysis
from app.analysis.report.document import Report
from app.analysis.report.numbers import fixed, interval, p_value, percent
from app.analysis.report.study.tables import mean_and_sd
from app.analysis.report.style import GREY, INK, colour
from app.analysis.statistics.stroop import CONGRUENCIES, EFFECTS

_MAX_ANSWERS = 8


def add_participants(report: Report, analysis: Analysis) -> None:
    analysed, left_out = analysis.raw_results["participants"], analysis.raw_results["left_out"]
    report.section("Participants")
    report.method(
        "Only those who finished the study, and whom no experimenter or rule excluded, are analysed."
    )
    conditions = list(dict.fromkeys([*analysed, *sorted(person["condition"] for person in left_out)]))
    counts = {"Analysed": Counter(analysed)}
    for reason, _ in Counter(person["reason"] for person in left_out).most_common():
        counts[reason] = Counter(person["condition"] for person in left_out if person["reason"] == reason)
    counts["Everyone"] = sum(counts.values(), Counter())
    report.table(
        "Who was analysed, and why the others were left out.",
        ["Participants", *conditions, "Total"],
        [[label, *(count[name] for name in conditions), count.total()] for label, count in counts.items()],
        name="participants",
    )
    if left_out:
        report.paragraph("This report names nobody; mouselab analyze lists those left out in left-out.csv.")
    if overall := analysis.raw_results["demographics_overall"]:
        groups = [*analysis.raw_results["demographics"].values(), overall]
        caption = (
            "What the analysed participants said of themselves. Answers are shown as they were recorded."
        )
        report.table(
            caption, ["Answer", *analysed, "Total"], _demographic_rows(overall, groups), name="demographics"
        )


def _demographic_rows(overall: dict[str, Any], groups: list[dict[str, Any]]) -> list[list[Any]]:
    rows: list[list[Any]] = []
    for topic, answers in overall.items():
        found = [group.get(topic, {}) for group in groups]
        if topic == "age":
            rows.append(["Age: mean (SD)", *(mean_and_sd(age, 1) if age else None for age in found)])
            rows.append(["Age: range", *(f"{age['min']:g}–{age['max']:g}" if age else None for age in found)])
            continue
        label, listed = topic.replace("_", " ").capitalize(), list(answers)[:_MAX_ANSWERS]
        rows += [
            [f"{label}: {answer[:80]}", *(counts.get(answer, 0) for counts in found)] for answer in listed
        ]
        if len(answers) > len(listed):
            others = (sum(n for answer, n in counts.items() if answer not in listed) for counts in found)
            rows.append([f"{label}: any other answer", *others])
    return rows


def add_stroop(report: Report, analysis: Analysis) -> None:
    found = analysis.raw_results["stroop"]
    report.section("Stroop task")
    report.method(
        f"For each of the {found['participants']:,} analysed "
        "participants who did the task, the median time of "
        "their correct responses to each kind of word; the differences are tested with paired t tests."
    )
    _add_stroop_figure(report, analysis)
    report.table(
        "Response time and accuracy, over participants.",
        ["Word", "Time in ms: mean (SD)", "Correct"],
        [
            [
                name.capitalize(),
                mean_and_sd(found["rt_ms"][name], 0),
                percent(found["accuracy"][name]["mean"], 1),
            ]
            for name in CONGRUENCIES
        ],
        name="stroop-times",
    )
    rows = []
    for name, (slower, faster) in EFFECTS.items():
        effect, label = found[name], f"{name.replace('_', ' ').capitalize()} ({slower} − {faster})"
        span = interval(effect["low"], effect["high"], 0)
        rows.append([label, fixed(effect["mean"], 0), span, effect["t"], effect["df"], p_value(effect["p"])])
    report.table(
        "Differences in response time.",
        ["Effect", "ms", "95% CI", "t", "df", "p"],
        rows,
        name="stroop-effects",
    )


def _add_stroop_figure(report: Report, analysis: Analysis) -> None:
    rt_ms, _ = analysis.stroop
    summaries = [analysis.raw_results["stroop"]["rt_ms"][name] for name in CONGRUENCIES]
    means = np.array([summary["mean"] for summary in summaries])
    margins = np.array([summary["high"] for summary in summaries]) - means
    caption = (
        "Left: each participant's median time (grey), and the mean with its 95% CI. Right: each one's effect."
    )
    with report.figure("stroop", caption, height=2.6) as figure:
        times, effects = figure.subplots(1, 2)
        places = range(len(CONGRUENCIES))
        times.plot(places, rt_ms.to_numpy().T, color=GREY, alpha=0.3, linewidth=0.5)
        times.errorbar(places, means, margins, color=colour(0), marker="o", capsize=3, zorder=3)
        times.set_xticks(places, CONGRUENCIES)
        times.set(title="Response time (ms)", xlim=(-0.3, len(places) - 0.7))
        effects.hist(
            (rt_ms.incongruent - rt_ms.congruent).dropna(), bins=20, color=colour(0), edgecolor="white"
        )
        effects.axvline(0, color=INK, linewidth=0.8)
        effects.yaxis.get_major_locator().set_params(integer=True)
        effects.set(title="Stroop effect", xlabel="Incongruent − congruent (ms)", ylabel="Participants")
