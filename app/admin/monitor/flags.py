"""The quality flags, in the dashboard's words."""

from collections.abc import Iterator
from typing import NamedTuple

from app.admin.formats import percent, span
from app.runs import flags as rules
from app.studies.steps.base import Timeline
from app.studies.tally import SLOW_LINE_MS, TOO_QUICK_MS, Signals, Tally

FLAGS = {
    "no_clicks": ("No clicks", "Not one click in the scored trials"),
    "away": ("Time away", f"Over {span(rules.AWAY_MS)} in other windows"),
    "gap": ("Long gap", f"Over {span(rules.GAP_MS)} between two events"),
    "fast": (
        "Implausible speed",
        f"Finished in under a third of the estimate, or Stroop answers under {rules.FASTEST_RT_MS} ms",
    ),
    "guessing": ("Stroop errors", f"Under {percent(rules.LEAST_ACCURACY)} of Stroop answers right"),
    "came_again": ("Came again", "Came back with another submission"),
    "failed_check": ("Failed attention check", "A questionnaire's attention check was not answered as asked"),
    "slow_line": ("Slow line", f"Most clicks showed their value over {SLOW_LINE_MS} ms late"),
    "inhuman_timing": (
        "Inhuman timing",
        f"Most actions under {TOO_QUICK_MS} ms apart, or under {rules.FASTEST_PACE_MS} ms each on average",
    ),
    "no_input": ("No pointer or keys", "Played with no sign of a pointer, a key or a screen reader"),
    "automated_browser": ("Automated browser", "The browser said that a program controls it"),
    "pasted_text": ("Pasted text", "Text was pasted into an answer"),
}
"""Each flag's name, and its rule."""


class Flag(NamedTuple):
    kind: str
    evidence: str

    @property
    def name(self) -> str:
        return FLAGS[self.kind][0]


def flags_of(
    tally: Tally, timeline: Timeline, finished_in_ms: int | None, came_again: bool
) -> Iterator[Flag]:
    for kind, raised in rules.quality_flags(tally, timeline, finished_in_ms, came_again).items():
        if raised:
            yield Flag(kind, _evidence(kind, tally, timeline, finished_in_ms))


def _evidence(kind: str, tally: Tally, timeline: Timeline, finished_in_ms: int | None) -> str:
    stroop, signals = rules.stroop_totals(tally), tally.signals or Signals()
    match kind:
        case "no_clicks":
            return f"None in {tally.trials} scored trials."
        case "away":
            return f"{span(tally.away_ms)} in other windows."
        case "gap":
            return f"Nothing happened for {span(tally.longest_gap_ms)}."
        case "fast" if rules.finished_too_soon(timeline, finished_in_ms):
            return (
                f"Finished in {span(finished_in_ms)}, against an estimate of {span(timeline.seconds * 1000)}."
            )
        case "fast":
            return f"Stroop answers took {stroop.mean_rt_ms:.0f} ms on average."
        case "guessing":
            return f"{stroop.correct} of {stroop.words} Stroop answers were right."
        case "came_again":
            return "They were turned away when they came with another submission."
        case "failed_check":
            return f"Failed {tally.failed_checks} of {tally.checks}."
        case "slow_line":
            return f"{tally.slow_clicks} of {tally.timed_clicks} values came over {SLOW_LINE_MS} ms late."
        case "inhuman_timing":
            quick = f"{signals.too_quick} of them within {TOO_QUICK_MS} ms of the one before"
            return f"{signals.actions} actions in {span(tally.active_ms)}, {quick}."
    return f"{FLAGS[kind][1]}."
