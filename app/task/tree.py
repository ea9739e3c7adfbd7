"""The shape of a board: which node leads to which."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

START = 0
MAX_NODES = 200
TOO_MANY_NODES = f"an environment may have at most {MAX_NODES} nodes"


class NotATree(ValueError):
    """The nodes do not form one tree under the start. `node` is where that shows."""

    def __init__(self, cause: str, node: int | None = None) -> None:
        super().__init__(cause)
        self.node = node


@dataclass(frozen=True)
class Tree:
    """Each node's children, by node. Node 0 is the start; the others may be numbered in any order."""

    children: tuple[tuple[int, ...], ...]

    def __post_init__(self) -> None:
        if len(self.children) > MAX_NODES:
            raise NotATree(TOO_MANY_NODES)
        if not self.children or not self.children[START]:
            raise NotATree("the start must lead to at least one node", START)
        for node in self.nodes:
            if node not in self._lineages:
                raise NotATree(f"node {node} cannot be reached from the start", node)

    @classmethod
    def from_branching(cls, branching: Sequence[int]) -> Self:
        """The tree in which each node at depth d has `branching[d]` children, numbered depth-first."""
        if not branching or min(branching) < 1:
            raise NotATree("branching must be one or more whole numbers, each at least 1")
        children: list[list[int]] = []

        def grow(depth: int) -> int:
            node = len(children)
            if node == MAX_NODES:
                raise NotATree(TOO_MANY_NODES)
            children.append([])
            for _ in range(branching[depth] if depth < len(branching) else 0):
                children[node].append(grow(depth + 1))
            return node

        grow(0)
        return cls(tuple(map(tuple, children)))

    def __len__(self) -> int:
        return len(self.children)

    @property
    def nodes(self) -> range:
        return range(len(self.children))

    @cached_property
    def _lineages(self) -> dict[int, tuple[int, ...]]:
        """For each reachable node, in depth-first order, the nodes from the start down to it."""
        lineages: dict[int, tuple[int, ...]] = {}

        def visit(lineage: tuple[int, ...]) -> None:
            node = lineage[-1]
            lineages[node] = lineage
            for child in self.children[node]:
                if child not in self.nodes:
                    raise NotATree(f"node {node} leads to node {child}, which does not exist", node)
                if child in lineage:
                    cycle = (*lineage[lineage.index(child) :], child)
                    raise NotATree(f"the nodes form a cycle: {' -> '.join(map(str, cycle))}", node)
                if child in lineages:
                    raise NotATree(f"node {child} can be reached in two ways, so this is not a tree", node)
                visit((*lineage, child))

        visit((START,))
        return lineages

    @cached_property
    def depth_first(self) -> tuple[int, ...]:
        """Every node, each before its descendants."""
        return tuple(self._lineages)

    @cached_property
    def parents(self) -> tuple[int | None, ...]:
        return tuple(None if node == START else self._lineages[node][-2] for node in self.nodes)

    @cached_property
    def depths(self) -> tuple[int, ...]:
        return tuple(len(self._lineages[node]) - 1 for node in self.nodes)

    @cached_property
    def ancestors(self) -> tuple[tuple[int, ...], ...]:
        """By node, the nodes above it from the top down, without the start."""
        return tuple(self._lineages[node][1:-1] for node in self.nodes)

    @cached_property
    def descendants(self) -> tuple[tuple[int, ...], ...]:
        """By node, the nodes below it, depth-first."""
        below: list[list[int]] = [[] for _ in self.nodes]
        for node, lineage in self._lineages.items():
            for above in lineage[:-1]:
                below[above].append(node)
        return tuple(map(tuple, below))

    @cached_property
    def leaves(self) -> tuple[int, ...]:
        return tuple(node for node in self.depth_first if not self.children[node])

    @cached_property
    def paths(self) -> tuple[tuple[int, ...], ...]:
        """Every way down to a leaf, without the start."""
        return tuple(self._lineages[leaf][1:] for leaf in self.leaves)
