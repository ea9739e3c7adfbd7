import json
from copy import deepcopy
from random import Random
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.task.trial import IllegalAction, Rules, Trial
from tests.support.environments import WEB
from tests.support.priors import discrete_priors, environments

RULES = st.builds(Rules, st.sampled_from([0, 0.1, 1]), st.booleans(), st.booleans(), st.sampled_from([0, 5]))


@given(environments(discrete_priors()), RULES, st.integers(0, 999))
def test_any_stream_of_actions_keeps_the_rules(environment, rules, seed):
    rng, tree = Random(seed), environment.tree
    trial = Trial(environment, rules, environment.draw_rewards(rng))
    seen, charged = {0}, 0
    for _ in range(60):
        node, before = rng.randint(-1, len(tree)), deepcopy((trial.clicks, trial.path))
        ahead = tree.children[trial.position]
        if rng.random() < 0.3:
            action, legal = (
                trial.click,
                node in tree.nodes and ahead and (rules.clicks_between_moves or not trial.path),
            )
        else:
            action, legal = trial.move, node in ahead
        if not legal:
            with pytest.raises(IllegalAction):
                action(node)
            assert (trial.clicks, trial.path) == before
            continue
        action(node)
        charged += action == trial.click and node not in seen
        if action == trial.click or rules.moves_reveal:
            seen.add(node)
        assert {node for node, value in enumerate(trial.belief) if value is not None} == seen
    walked = sum(trial.rewards[node] for node in trial.path)
    assert trial.score == pytest.approx(walked - charged * rules.click_cost + rules.added_to_score, abs=1e-9)
    assert trial.finished == (tuple(trial.path) in tree.paths)


def scored_trials(real_data):
    with ZipFile(real_data / "scarcity" / "psiturk-records.zip") as archive:
        for name in archive.namelist():
            record = json.loads(archive.read(name))
            for row in record.get("data", []):
                trial = row["trialdata"]
                if trial.get("trial_type") == "mouselab-mdp" and "practice" not in str(trial["trial_id"]):
                    yield record, trial


def test_the_real_trials_earn_their_recorded_scores(real_data):
    replayed, exceptions = 0, []
    for record, recorded in scored_trials(real_data):
        rules = Rules(click_cost=[1, 0.25][record["condition"]], added_to_score=5)
        trial = Trial(WEB, rules, [0, *recorded["stateRewards"][1:]])
        try:
            for node in recorded["queries"]["click"]["state"]["target"]:
                trial.click(int(node))
            for node in filter(None, map(int, recorded["path"])):
                trial.move(node)
        except IllegalAction:
            exceptions.append(record["workerId"])
        else:
            assert (trial.finished, trial.score) == (True, recorded["score"])
            replayed += 1
    assert exceptions == ["w40713034"]
    assert replayed == 16_364
