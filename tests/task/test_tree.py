import pytest
from hypothesis import given

from app.task.tree import START, NotATree, Tree
from tests.support.environments import trees


@given(trees())
def test_every_view_of_a_tree_agrees(tree):
    assert sorted(tree.depth_first) == list(tree.nodes)
    assert tree.descendants[START] == tree.depth_first[1:]
    for node in tree.nodes[1:]:
        assert node in tree.children[tree.parents[node]]
        assert tree.depths[node] == tree.depths[tree.parents[node]] + 1 == len(tree.ancestors[node]) + 1
        assert set(tree.ancestors[node]) == {n for n in tree.nodes[1:] if node in tree.descendants[n]}
    assert tree.paths == tuple((*tree.ancestors[leaf], leaf) for leaf in tree.leaves)
    assert set(tree.leaves) == {node for node in tree.nodes if not tree.children[node]}


def test_branching_is_numbered_depth_first():
    assert Tree.from_branching([2, 1, 2]).paths == ((1, 2, 3), (1, 2, 4), (5, 6, 7), (5, 6, 8))


@pytest.mark.parametrize(
    ("children", "cause"),
    [
        (((),), "at least one node"),
        (((1,), (2,), (1,)), "cycle: 1 -> 2 -> 1"),
        (((1, 2), (2,), ()), "two ways"),
        (((1,), (5,)), "does not exist"),
        (((1,), (), ()), "node 2 cannot be reached"),
        ((tuple(range(1, 201)), *[()] * 200), "at most 200"),
    ],
)
def test_what_is_not_a_tree_is_named(children, cause):
    with pytest.raises(NotATree, match=cause):
        Tree(children)
