from dataclasses import replace
from statistics import fmean, pstdev

import pytest

from app.task.environment import Environment
from app.task.priors import Normal
from app.task.problems import ProblemDesign, UnreachableDesign, generate_problems
from app.task.tree import Tree
from tests.support.environments import FLIGHT

DESIGN = ProblemDesign(low=-20, high=18, mean=4.5, sd=10.5, best_path_mean=38, myopic_mean_below=20)
RAGGED = Environment.by_depth(
    Tree(((1, 2, 3), (4,), (5, 6), (), (7, 8), (9,), (10,), (), (), (), ())), [Normal(0, 1)] * 3
)


def earned(tree, rewards, steps, node=0):
    """The mean return of someone who looks `steps` ahead of each move."""

    def seen(node, steps):
        return (
            rewards[node] + max((seen(c, steps - 1) for c in tree.children[node]), default=0) if steps else 0
        )

    if not tree.children[node]:
        return 0
    best = max(seen(child, steps) for child in tree.children[node])
    chosen = [child for child in tree.children[node] if seen(child, steps) == best]
    return fmean(rewards[child] + earned(tree, rewards, steps, child) for child in chosen)


@pytest.mark.parametrize(
    ("environment", "design", "count", "seed"),
    [
        *[(FLIGHT, DESIGN, 20, seed) for seed in (0, 1, -5, 2**63)],
        (FLIGHT, DESIGN, 1, 0),
        (FLIGHT, DESIGN, 500, 0),
        (RAGGED, ProblemDesign(-10, 30, 2, 9, 20, 12), 30, 0),
        (FLIGHT, ProblemDesign(0, 100, 4, 6, 28, 22), 50, 0),
    ],
)
def test_problems_meet_the_design(environment, design, count, seed):
    problems = generate_problems(environment, design, count, seed)
    values = [value for problem in problems for value in problem[1:]]
    assert [problem[0] for problem in problems] == [0] * count
    assert all(isinstance(value, int) and design.low <= value <= design.high for value in values)
    assert (fmean(values), pstdev(values)) == pytest.approx((design.mean, design.sd), abs=0.4)
    *myopic, best = (fmean(earned(environment.tree, p, steps) for p in problems) for steps in range(4))
    assert best == pytest.approx(design.best_path_mean, abs=max(0.5, (design.high - design.low) / 100))
    assert max(myopic) < design.myopic_mean_below


def test_the_seed_decides_the_problems():
    first, again, other = (generate_problems(FLIGHT, DESIGN, 20, seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"low": 30}, "between low and high"),
        ({"sd": 25}, "below 18.2"),
        ({"sd": 0.01}, "no nearer than"),
        ({"mean": 4.4, "sd": 0.001, "best_path_mean": 50}, "no nearer than|the best path averages"),
        ({"best_path_mean": 60}, "the best path averages"),
        ({"myopic_mean_below": -30}, "myopic_mean_below"),
    ],
)
def test_an_unreachable_design_names_its_cause(changes, cause):
    with pytest.raises(UnreachableDesign, match=cause):
        generate_problems(FLIGHT, replace(DESIGN, **changes), 20, 0)
