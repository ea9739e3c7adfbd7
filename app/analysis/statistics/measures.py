"""What each trial says about the planning that went into it."""

from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from statistics import fmean
from typing import Any

import pandas as pd

from app.analysis.dataset import Dataset, TrialRecord
from app.analysis.format.columns import Column
from app.task.environment import Belief, Environment, tidy
from app.task.shaping import Shaping, shaping_obstacle
from app.task.solver import solve, solver_obstacle
from app.task.tree import START
from app.task.trial import Rules, Trial

MEASURES = (
    Column("n_clicks_before_move", "integer", "", "Clicks before the first move."),
    Column("click_depths", "json", "moves", "For each click, its node's distance from the start."),
    Column("first_click_depth", "integer", "moves", "The depth of the first click."),
    Column("mean_click_depth", "number", "moves", "The mean depth of the clicks."),
    Column("relative_reward", "number", "", "The score's place from the worst path (0) to the best (1)."),
    Column("optimal_route", "boolean", "", "Whether the path taken was a best one."),
    Column("planning_loss", "number", "points", "What the clicks and the stop gave up against best play."),
    Column("shaping_delays", "json", "s", "The wait that the shaping rule gives each move."),
)

_TIE = 1e-9
# Imported data whose fee varies by node has a different mean fee in nearly every trial.
_MAX_SOLUTIONS = 24


def measure_trials(data: Dataset) -> tuple[pd.DataFrame, list[str]]:
    """The included participants' scored trials with `MEASURES`, and why any measure is missing."""
    order = {id: place for place, id in enumerate(data.included())}
    trials = data.trials[data.trials.participant.isin(order) & ~data.trials.practice]
    trials = trials.sort_values(
        ["participant", "trial"],
        key=lambda column: column.map(order) if column.name == "participant" else column,
    ).reset_index(drop=True)
    records = list(data.records(trials))
    measures = pd.DataFrame(map(_simple_measures, records), columns=[column.name for column in MEASURES])
    losses, remarks = _planning_losses(records)
    measures["planning_loss"] = pd.Series(losses, dtype=float)
    measures["shaping_delays"] = pd.Series(_shaping_delays(trials, records), dtype=object)
    numeric = [column.name for column in MEASURES if column.type != "json"]
    return trials.astype({"trial": int}).join(measures.astype(dict.fromkeys(numeric, float))), remarks


def _simple_measures(trial: TrialRecord) -> dict[str, Any]:
    depths = [trial.environment.tree.depths[node] for node in trial.clicks]
    sums = trial.environment.path_sums(trial.rewards)
    best, worst = max(sums), min(sums)
    walked = sum(trial.rewards[node] for node in trial.path)
    earned = walked - trial.fees if trial.path else trial.score - trial.added_to_score
    return {
        "n_clicks_before_move": trial.moves_before_click.count(0),
        "click_depths": depths,
        "first_click_depth": depths[0] if depths else None,
        "mean_click_depth": fmean(depths) if depths else None,
        "relative_reward": (earned - worst) / (best - worst) if best - worst > _TIE else None,
        "optimal_route": walked >= best - _TIE if trial.path else None,
    }


def _planning_losses(records: list[TrialRecord]) -> tuple[list[float | None], list[str]]:
    obstacle_of = cache(solver_obstacle)
    losses: list[float | None] = [None] * len(records)
    causes: Counter[str] = Counter()
    problems: dict[tuple[Environment, float], list[int]] = {}
    for place, trial in enumerate(records):
        if trial.clicks_between_moves:
            causes["the solver does not cover clicks between moves"] += 1
        else:
            problems.setdefault((trial.environment, trial.unscaled_click_cost), []).append(place)
    by_size = sorted(problems.items(), key=lambda problem: -len(problem[1]))
    for rank, ((environment, fee), places) in enumerate(by_size):
        too_many = f"only the {_MAX_SOLUTIONS} commonest fees are solved" if rank >= _MAX_SOLUTIONS else None
        if cause := too_many or obstacle_of(environment):
            causes[cause] += len(places)
            continue
        action_values = lru_cache(50_000)(solve(environment, fee).action_values)
        for place in places:
            try:
                losses[place] = _planning_loss(records[place], action_values)
            except (KeyError, ValueError):
                causes["a click is on a known node, or a value is not among those of its node's prior"] += 1
    remarks = [
        f"Planning loss is missing from {n:,} of the trials: {cause.rstrip('.')}."
        for cause, n in causes.items()
    ]
    return losses, remarks


def _planning_loss(trial: TrialRecord, action_values: Callable[[Belief], dict[int, float]]) -> float:
    belief = list(trial.environment.belief(trial.rewards, trial.shown_free))
    loss = 0.0
    for action in (*trial.clicks, START):
        values = action_values(tuple(belief))
        loss += max(values.values()) - values[action]
        belief[action] = trial.rewards[action]
    return tidy(loss)


def _shaping_delays(trials: pd.DataFrame, records: list[TrialRecord]) -> list[list[int] | None]:
    # Under the tutor, seconds_per_point prices a loss, not a pseudo-reward.
    applies = trials.seconds_per_point.notna() & ~trials.delay_rule.isin(["action", "meta"])
    rule_for = cache(Shaping)
    return [
        _delays(record, rule_for(record.environment, record.click_cost, seconds_per_point))
        if shaped and record.path and not shaping_obstacle(record.environment)
        else None
        for record, shaped, seconds_per_point in zip(records, applies, trials.seconds_per_point, strict=True)
    ]


def _delays(record: TrialRecord, rule: Shaping) -> list[int]:
    rules = Rules(record.click_cost, record.clicks_between_moves, record.moves_reveal)
    trial = Trial(record.environment, rules, record.rewards, [*record.clicks], [*record.moves_before_click])
    delays = []
    for node in record.path:
        delays.append(rule.judge_move(trial, node).delay_seconds)
        trial.move(node)
    return delays
