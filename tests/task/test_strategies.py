from random import Random
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.task.solver import solve
from app.task.strategies import STRATEGIES
from app.task.strategy import play
from app.task.trial import Rules, Trial
from tests.support.environments import FLIGHT, WEB
from tests.support.priors import discrete_priors, environments, normal_priors

REWARDS = [0, 4, 8, -48, -24, 2, 4, 24, 48, -2, -4, -48, 48]


def play_web(name, seed, rewards=None):
    rng = Random(seed)
    return play(STRATEGIES[name].make(), Trial(WEB, Rules(1), rewards or WEB.draw_rewards(rng)), rng)


@settings(max_examples=30)
@given(environments(discrete_priors() | normal_priors(), max_nodes=9), st.booleans(), st.booleans())
def test_every_strategy_finishes_any_tree(environment, clicks_between_moves, moves_reveal):
    rng, rules = Random(0), Rules(0.5, clicks_between_moves, moves_reveal)
    for strategy in STRATEGIES.values():
        if strategy.suits(environment):
            trial = play(strategy.make(), Trial(environment, rules, environment.draw_rewards(rng)), rng)
            assert tuple(trial.path) in environment.tree.paths


def test_only_the_optimal_strategy_is_choosy():
    assert [name for name, strategy in STRATEGIES.items() if not strategy.suits(FLIGHT)] == ["optimal"]
    assert all(strategy.suits(WEB) for strategy in STRATEGIES.values())


def test_no_two_strategies_click_alike_on_the_web():
    habits = {tuple(tuple(play_web(name, seed).clicks) for seed in range(20)) for name in STRATEGIES}
    assert len(habits) == len(STRATEGIES) >= 20


@pytest.mark.parametrize(
    ("name", "depths"),
    [
        ("no-planning", ""),
        ("near-sighted", "111"),
        ("all-but-final", "111222"),
        ("breadth-first-exhaustive", "111222333333"),
        ("depth-first-exhaustive", "123312331233"),
        ("backward-by-level", "333333222111"),
        ("backward-by-branch", "332133213321"),
        ("near-then-final", "11133"),
        ("one-path", "123"),
        ("final-outcomes-sampled", "333"),
        ("final-outcomes-then-ties", "3333332"),
    ],
)
def test_the_depths_clicked_follow_the_description(name, depths):
    for seed in range(5):
        clicked = "".join(str(WEB.tree.depths[node]) for node in play_web(name, seed, REWARDS).clicks)
        assert clicked == depths


def test_stopping_on_the_maximum():
    for seed in range(10):
        seen = [REWARDS[node] for node in play_web("random-until-maximum", seed, REWARDS).clicks]
        assert seen.index(48) == len(seen) - 1


def test_optimal_play_earns_what_the_solver_says():
    solution, trials = solve(WEB, 1), [play_web("optimal", seed) for seed in range(1000)]
    expected = fmean(WEB.expected_score(trial.rewards, trial.clicks, 1) for trial in trials)
    assert expected == pytest.approx(solution.start_value, abs=1.5)
    assert fmean(len(trial.clicks) for trial in trials) == pytest.approx(solution.mean_clicks, abs=0.25)
