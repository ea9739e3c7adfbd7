import json

import pytest
from click.testing import CliRunner

from app.cli import main


def solve(*arguments):
    return CliRunner().invoke(main, ["solve", *arguments])


def test_a_tree_small_enough_to_work_out_on_paper():
    # Click one: take a 10, or else the other at its mean of 0.
    result = json.loads(solve("--branching", "2", "--values=-10, 10", "--cost", "0.5", "--json").stdout)
    assert (result["value"], result["mean_clicks"], result["first_actions"]) == (4.5, 1, [1, 2])


def test_a_fee_too_high_to_pay():
    assert "move at once" in solve("--branching", "2", "--values=-10,10", "--cost", "9").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--branching 3,1", "2, not 3"),
        ("--branching 3,x,2", "takes numbers"),
        ("--branching 3,1.5,2", "whole numbers"),
        ("--branching 3,0,2", "at least 1"),
        ("--branching 30,30,30", "at most 200 nodes"),
        ("--branching 5,1,2", "at most 10,000,000"),
        ("--values 1/nan/2", "takes numbers"),
        ("--cost -1", "0 or more"),
        ("scarcity --branching 2", "either a study"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause):
    result = solve(*arguments.split())
    assert result.exit_code == 1
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1
