import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.task.environment import Environment
from app.task.tree import START
from tests.support.environments import WEB
from tests.support.priors import discrete_priors, environments, normal_priors, random_belief

ANY_ENVIRONMENT = environments(discrete_priors() | normal_priors())


@given(ANY_ENVIRONMENT)
def test_json_keeps_everything(environment):
    assert Environment.from_json(json.loads(json.dumps(environment.to_json()))) == environment


@given(ANY_ENVIRONMENT, st.integers(0, 999))
def test_the_best_sum_is_the_same_by_paths_and_by_recursion(environment, seed):
    belief = random_belief(environment, Random(seed))
    through = environment.best_sums_through(environment.expected_values(belief))
    assert through[START] == pytest.approx(environment.best_expected_sum(belief), abs=1e-9)


def test_the_expected_score_counts_only_what_was_clicked():
    rewards = [0, 4, 8, 48, -24, 2, 4, 24, 24, -2, -4, -48, 24]
    assert WEB.expected_score(rewards, [], 1) == 0
    assert WEB.expected_score(rewards, [7, 5, 4], 0.1) == 25.7
