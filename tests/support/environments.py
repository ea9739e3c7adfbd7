"""Environments that many tests use."""

from hypothesis import strategies as st

from app.task.environment import Environment
from app.task.priors import Discrete, Normal
from app.task.tree import Tree

WEB = Environment.by_depth(
    Tree.from_branching([3, 1, 2]),
    [Discrete.uniform(values) for values in ([-4, -2, 2, 4], [-8, -4, 4, 8], [-48, -24, 24, 48])],
)

FLIGHT = Environment.by_depth(
    Tree(((1, 2, 3, 4), (5,), (6,), (7,), (8,), (9, 10), (11, 12), (13, 14), (15, 16), *[()] * 8)),
    [Normal(4.5, 10.6)] * 3,
)


@st.composite
def trees(draw, max_nodes=12):
    """Any tree: ragged, and numbered in any order."""
    size = draw(st.integers(2, max_nodes))
    names = [0, *draw(st.permutations(range(1, size)))]
    children = [[] for _ in names]
    for place in range(1, size):
        children[names[draw(st.integers(0, place - 1))]].append(names[place])
    return Tree(tuple(map(tuple, children)))
