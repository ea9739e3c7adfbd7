import json
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.analysis.features import FEATURE_NAMES, STOP, History
from app.analysis.features.catalogue import INERT, STOPPING, columns
from app.analysis.features.scales import feature_ranges
from app.task.environment import Environment
from app.task.priors import Discrete, Normal
from tests.support.environments import FLIGHT, WEB, trees

PRIORS = st.sampled_from([Discrete.uniform([-4, -2, 2, 4]), Discrete.uniform([3]), Normal(1, 5)])


@st.composite
def trials(draw):
    tree = draw(trees())
    environment = Environment(tree, (Discrete.uniform([0]), *(draw(PRIORS) for _ in tree.nodes[1:])))
    clicks = draw(st.permutations(tree.nodes[1:]))[: draw(st.integers(0, len(tree)))]
    return environment, clicks, environment.draw_rewards(Random(draw(st.integers(0, 99))))


def test_features_match_the_authors_toolbox(real_data):
    reference = json.loads((real_data / "reference" / "features.json").read_text())
    assert list(FEATURE_NAMES) == reference["features"]
    assert feature_ranges(WEB) == pytest.approx(
        np.array([reference["feature_min"], reference["feature_max"]])
    )
    for person in reference["participants"]:
        history = History()
        for trial in person["trials"]:
            found = history.add_trial(WEB, trial["clicks"], trial["ground_truth"])
            for name in ("actions", "raw", "normalised"):
                expected = np.concatenate([step[name] for step in trial["steps"]])
                np.testing.assert_allclose(getattr(found, name), expected, rtol=0, atol=1e-9)


@given(trials())
def test_features_follow_their_definitions_on_any_tree(trial):
    environment, clicks, values = trial
    tree, found = environment.tree, History().next_decision(environment, clicks, values)
    expected = environment.expected_values(environment.belief(values, clicks))
    sums = dict(zip(tree.paths, environment.path_sums(expected), strict=True))
    ranked = sorted(set(sums.values()), reverse=True)

    def seen(nodes):
        return [values[node] for node in nodes if node in clicks]

    assert found.actions.tolist() == [node for node in tree.nodes if node not in clicks]
    for node, row in zip(found.actions[1:], found.raw[1:], strict=True):
        paths, below = [path for path in tree.paths if node in path], tree.descendants[node]
        level = seen(other for other in tree.nodes if tree.depths[other] == tree.depths[node])
        hidden_variances = [sum(environment.priors[n].sd ** 2 for n in p if n not in clicks) for p in paths]
        definitions = {
            "ancestor_count": len(seen(tree.ancestors[node])),
            "best_expected": max(sums[path] for path in paths),
            "best_largest": max(max(seen(path), default=0) for path in paths),
            "count_observed_node_branch": min(len(seen(path)) for path in paths),
            "get_level_observed_std": np.std(level or [0]),
            "max_successor": max(seen(below), default=0),
            "max_uncertainty": max(hidden_variances) ** 0.5,
            "most_promising": any(sums[path] == ranked[0] for path in paths),
            "previous_observed_successor": bool(clicks) and clicks[-1] in below,
            "second_most_promising": any(sums[path] in ranked[1:2] for path in paths),
            "siblings_count": len(seen(tree.children[tree.parents[node]])),
            "soft_pruning": min((value for path in paths for value in seen(path)), default=0),
            "successor_uncertainty": sum(environment.priors[n].sd for n in below if n not in clicks),
        }
        assert row[columns(definitions)] == pytest.approx(np.array(list(definitions.values())), abs=1e-9)


@given(trials())
def test_the_columns_that_the_likelihood_leaves_out_do_not_vary(trial):
    found = History().add_trial(*trial)
    assert np.isfinite(found.normalised).all()
    for decision in np.split(found.normalised, np.flatnonzero(found.actions == STOP)[1:]):
        assert (decision[:, columns(INERT)] == decision[0, columns(INERT)]).all()
        assert (decision[1:, columns(STOPPING)] == decision[-1, columns(STOPPING)]).all()


def test_each_tree_keeps_its_own_click_counts():
    history, count = History(), FEATURE_NAMES.index("click_count")
    history.add_trial(WEB, [3], [1] * 13)
    assert history.add_trial(FLIGHT, [3], [1] * 17).raw[3, count] == 0
    history.next_decision(WEB, [3], [1] * 13)
    assert history.next_decision(WEB, [], [1] * 13).raw[3, count] == 1


@pytest.mark.parametrize("clicks", [[1, 1], [0], [13], [-1]])
def test_impossible_clicks_are_refused(clicks):
    with pytest.raises(ValueError, match="not distinct nodes"):
        History().add_trial(WEB, clicks, [0] * 14)
