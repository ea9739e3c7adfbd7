"""A tree with a prior on each node, and what a belief about it is worth."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, Self

from app.task.priors import START_PRIOR, Prior, prior_from_json
from app.task.tree import START, Tree

Belief = tuple[float | None, ...]
"""By node, its value if known and None if hidden. The start is known, and 0."""


@dataclass(frozen=True)
class Environment:
    tree: Tree
    priors: tuple[Prior, ...]

    @classmethod
    def by_depth(cls, tree: Tree, priors: Sequence[Prior]) -> Self:
        """`priors[0]` is for the nodes one move from the start, and so on."""
        return cls(tree, tuple(priors[depth - 1] if depth else START_PRIOR for depth in tree.depths))

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        tree = Tree(tuple(map(tuple, document["children"])))
        return cls(tree, tuple(map(prior_from_json, document["priors"])))

    def to_json(self) -> dict[str, Any]:
        return {
            "children": [list(children) for children in self.tree.children],
            "priors": [prior.to_json() for prior in self.priors],
        }

    @cached_property
    def means(self) -> tuple[float, ...]:
        return tuple(prior.mean for prior in self.priors)

    def draw_rewards(self, rng: Random) -> list[float]:
        return [prior.draw(rng) for prior in self.priors]

    def belief(self, rewards: Sequence[float], known: Collection[int]) -> Belief:
        return tuple(rewards[node] if node == START or node in known else None for node in self.tree.nodes)

    def expected_values(self, belief: Belief) -> list[float]:
        """By node, its value if known and its mean if hidden."""
        return [mean if value is None else value for value, mean in zip(belief, self.means, strict=True)]

    def path_sums(self, values: Sequence[float]) -> list[float]:
        """The sum of `values` along each of `tree.paths`."""
        return [sum(values[node] for node in path) for path in self.tree.paths]

    def best_sums_through(self, values: Sequence[float]) -> list[float]:
        """By node, its own value plus the best that can follow it."""
        best = list(values)
        for node in reversed(self.tree.depth_first):
            best[node] += max((best[child] for child in self.tree.children[node]), default=0)
        return best

    def best_expected_sum(self, belief: Belief) -> float:
        return max(self.path_sums(self.expected_values(belief)))

    def expected_score(
        self,
        rewards: Sequence[float],
        clicks: Collection[int],
        click_cost: float,
        shown_free: Collection[int] = (),
    ) -> float:
        """The best path sum given what was revealed, less the clicks' fees. Pass the unscaled fee."""
        belief = self.belief(rewards, {*clicks, *shown_free})
        return tidy(self.best_expected_sum(belief) - click_cost * len(clicks))


def tidy(points: float) -> float:
    """Points without binary noise, so that three fees of 0.1 make 0.3."""
    return round(points, 9) + 0.0
