"""Signs that a run deserves a look. A flag changes nothing: excluding is the experimenter's decision."""

from collections.abc import Iterator
from typing import NamedTuple

from app.admin.formats import percent, span
from app.studies.tally import Tally
from app.studies.timeline import Timeline

_TRIALS_TO_JUDGE = 5
_WORDS_TO_JUDGE = 20
_AWAY_MS = 2 * 60_000
_GAP_MS = 5 * 60_000
_SHARE_OF_ESTIMATE = 1 / 3
_FASTEST_RT_MS = 200
_LEAST_ACCURACY = 0.6

FLAGS = {
    "no_clicks": ("No clicks", "Not one click in the scored trials"),
    "away": ("Time away", f"Over {span(_AWAY_MS)} in other windows"),
    "gap": ("Long gap", f"Over {span(_GAP_MS)} between two events"),
    "fast": (
        "Implausible speed",
        f"Finished in a third of the estimate, or Stroop answers under {_FASTEST_RT_MS} ms",
    ),
    "guessing": ("Stroop errors", f"Under {percent(_LEAST_ACCURACY)} of Stroop answers right"),
    "came_again": ("Came again", "Came back with another Prolific submission"),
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
    if tally.trials and not tally.clicks and tally.trials >= min(_TRIALS_TO_JUDGE, timeline.scored_trials):
        yield Flag("no_clicks", f"None in {tally.trials} scored trials.")
    if tally.away_ms > _AWAY_MS:
        yield Flag("away", f"{span(tally.away_ms)} in other windows.")
    if tally.longest_gap_ms > _GAP_MS:
        yield Flag("gap", f"Nothing happened for {span(tally.longest_gap_ms)}.")
    words = sum(sums.responses for sums in tally.stroop.values())
    correct = sum(sums.correct for sums in tally.stroop.values())
    rt_ms = sum(sums.correct_rt_ms for sums in tally.stroop.values()) / correct if correct else None
    estimate_ms = timeline.seconds * 1000
    if finished_in_ms is not None and finished_in_ms < estimate_ms * _SHARE_OF_ESTIMATE:
        yield Flag("fast", f"Finished in {span(finished_in_ms)}, against an estimate of {span(estimate_ms)}.")
    elif words >= _WORDS_TO_JUDGE and rt_ms is not None and rt_ms < _FASTEST_RT_MS:
        yield Flag("fast", f"Stroop answers took {rt_ms:.0f} ms on average.")
    if words >= _WORDS_TO_JUDGE and correct / words < _LEAST_ACCURACY:
        yield Flag("guessing", f"{correct} of {words} Stroop answers were right.")
    if came_again:
        yield Flag("came_again", "They were turned away when they came with another submission.")
