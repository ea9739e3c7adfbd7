import json

import pytest

from app.task.environment import Environment
from app.task.feedback import Judgement
from app.task.priors import Discrete
from app.task.solver import solve
from app.task.tree import START
from app.task.trial import Rules, Trial
from app.task.tutor import ActionTutor, MetaTutor
from tests.support.environments import WEB

REWARDS = [0, 4, 8, 48, -24, 2, 4, 24, 24, 4, 8, -48, 48]


@pytest.fixture(scope="module")
def tutor():
    return MetaTutor(solve(WEB, 1))


def test_the_action_tutor_judges_the_first_move_by_true_returns():
    trial, tutor = Trial(WEB, Rules(1), REWARDS), ActionTutor(seconds_per_point=0.25, base_seconds=1)
    assert tutor.holds_action
    assert tutor.judge_click(trial, 3) is None
    assert tutor.judge_move(trial, 9) == Judgement(0, {"best": True, "best_moves": [1, 9]}, loss=0)
    assert tutor.judge_move(trial, 5) == Judgement(9, {"best": False, "best_moves": [1, 9]}, loss=30)
    trial.move(5)
    assert tutor.judge_move(trial, 6) is None


def test_the_meta_tutor_judges_planning_until_the_first_move(tutor):
    trial = Trial(WEB, Rules(1), REWARDS)
    too_soon = tutor.judge_move(trial, 1)
    assert too_soon.delay_seconds == 42
    assert too_soon.verdict == {"best": False, "best_clicks": [3, 4, 7, 8, 11, 12], "should_stop": False}
    for node in (3, 2, 1):
        trial.click(node)
    assert tutor.judge_click(trial, 3) is tutor.judge_click(trial, START) is None
    assert tutor.judge_click(trial, 7) == Judgement(
        3, {"best": False, "best_clicks": [], "should_stop": True}, loss=1
    )
    assert tutor.judge_move(trial, 1).verdict["best"]
    trial.move(1)
    assert tutor.judge_move(trial, 2) is None


def test_worked_cases(real_data):
    designs = json.loads((real_data / "reference" / "tutor-cases.json").read_text())
    checked = 0
    for design in (design for name, design in designs.items() if name != "note"):
        web = Environment.by_depth(WEB.tree, [Discrete.uniform(row) for row in design["rewards_by_depth"]])
        tutor = MetaTutor(solve(web, design["cost"]), design["seconds_per_point"])
        for case in design["cases"]:
            belief = tuple(case["belief"])
            worth = {int(action) % 13: value for action, value in case["Q"].items()}
            assert tutor.solution.action_values(belief) == pytest.approx(worth, abs=1e-9)
            assert tutor.solution.value(belief) == pytest.approx(case["V"], abs=1e-9)
            assert tutor.solution.best_actions(belief) == sorted(action % 13 for action in case["optimal"])
            trial = Trial(web, Rules(1), belief, [node for node in range(1, 13) if belief[node] is not None])
            for action, seconds in case["delay_seconds"].items():
                judged = (
                    tutor.judge_move(trial, 1) if action == "13" else tutor.judge_click(trial, int(action))
                )
                assert judged.delay_seconds == seconds
            checked += 1
    assert checked == 46
