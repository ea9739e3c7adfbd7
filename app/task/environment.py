"""A tree with a prior on each node, and what a belief about it is worth."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from app.task.priors import START_PRIOR, Discrete, Prior, prior_from_json
from app.task.tree import START, Tree

Belief = tuple[float | None, ...]
"""By node, its value if known and None if hidden. The start is known, and 0."""


@dataclass(frozen=True)
class Environment:
    """A board, and what each of its nodes may hold."""

    tree: Tree
    priors: tuple[Prior, ...]
    """By node, what it may hold while nothing is known."""
    problems: tuple[tuple[float, ...], ...] = ()
    """Where values depend on one another, the equally likely lists of rewards. Otherwise empty."""

    @classmethod
    def from_problems(cls, tree: Tree, problems: Sequence[Sequence[float]]) -> Self:
        """The list itself is the prior, so one value tells of others."""
        counts = map(Counter, zip(*problems, strict=True))
        priors = (Discrete(tuple(seen), tuple(n / len(problems) for n in seen.values())) for seen in counts)
        return cls(tree, tuple(priors), tuple(map(tuple, problems)))

    @classmethod
    def by_depth(cls, tree: Tree, priors: Sequence[Prior]) -> Self:
        """`priors[0]` is for the nodes one move from the start, and so on."""
        return cls(tree, tuple(priors[depth - 1] if depth else START_PRIOR for depth in tree.depths))

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        tree = Tree(tuple(map(tuple, document["children"])))
        priors = tuple(map(prior_from_json, document["priors"]))
        return cls(tree, priors, tuple(map(tuple, document.get("problems", ()))))

    def to_json(self) -> dict[str, Any]:
        return {
            "children": [list(children) for children in self.tree.children],
            "priors": [prior.to_json() for prior in self.priors],
            **({"problems": [list(problem) for problem in self.problems]} if self.dependent else {}),
        }

    @property
    def dependent(self) -> bool:
        return bool(self.problems)

    @property
    def unlike_independent_tree(self) -> str | None:
        """What a method that needs a tree of independent values would get wrong here, if anything."""
        if not self.tree.is_tree:
            return "some nodes have several parents"
        return "the nodes' values depend on one another" if self.dependent else None

    @cached_property
    def means(self) -> tuple[float, ...]:
        """By node, while nothing is known. Later, use `expected_values`."""
        return tuple(prior.mean for prior in self.priors)

    def draw_rewards(self, rng: Random) -> list[float]:
        if self.dependent:
            return list(rng.choice(self.problems))
        return [prior.draw(rng) for prior in self.priors]

    def belief(self, rewards: Sequence[float], known: Collection[int]) -> Belief:
        return tuple([rewards[node] if node == START or node in known else None for node in self.tree.nodes])

    def expected_values(self, belief: Belief) -> list[float]:
        """By node, its value if known, and if hidden its mean given what is known."""
        means = self.possible_problems(belief).mean(axis=0).tolist() if self.dependent else self.means
        return [mean if value is None else value for value, mean in zip(belief, means, strict=True)]

    @cached_property
    def _problem_rows(self) -> NDArray[np.float64]:
        return np.array(self.problems, dtype=float)

    def possible_problems(self, belief: Belief) -> NDArray[np.float64]:
        """A row for each of `problems` that agrees with what is known. Raises `ValueError` if none does."""
        known = [node for node, value in enumerate(belief) if value is not None]
        agrees = (self._problem_rows[:, known] == [belief[node] for node in known]).all(axis=1)
        if not agrees.any():
            raise ValueError("none of the environment's problems has the values that are known")
        rows: NDArray[np.float64] = self._problem_rows[agrees]
        return rows

    def path_sums(self, values: Sequence[float]) -> list[float]:
        """The sum of `values` along each of `tree.paths`. Those can be too many, unlike the next two."""
        return [sum(values[node] for node in path) for path in self.tree.paths]

    def best_path_sum(self, values: Sequence[float]) -> float:
        best = self.best_sums_through(values)
        return max([best[child] for child in self.tree.children[START]])

    def worst_path_sum(self, values: Sequence[float]) -> float:
        return 0 - self.best_path_sum([-value for value in values])

    def best_sums_through(self, values: Sequence[float]) -> list[float]:
        """By node, its own value plus the best that can follow it."""
        best = list(values)
        for node, children in self.tree.upwards:
            onward = best[children[0]]
            for child in children:  # Several times as fast as `max`, and every score passes through here.
                if best[child] > onward:
                    onward = best[child]
            best[node] += onward
        return best

    def best_expected_sum(self, belief: Belief) -> float:
        return self.best_path_sum(self.expected_values(belief))

    def expected_score(
        self,
        rewards: Sequence[float],
        clicks: Collection[int],
        click_cost: float | Sequence[float],
        shown_free: Collection[int] = (),
    ) -> float:
        """The best path sum given what was revealed, less the clicks' fees.

        Pass the unscaled fee: one for all nodes, or one for each.
        """
        known = {START, *clicks, *shown_free}
        if self.dependent:
            values = self.expected_values(self.belief(rewards, known))
        else:
            values = list(self.means)
            for node in known:
                values[node] = rewards[node]
        by_node = click_cost if isinstance(click_cost, Sequence) else [click_cost] * len(self.tree.nodes)
        return tidy(self.best_path_sum(values) - math.fsum([by_node[node] for node in clicks]))


def tidy(points: float) -> float:
    """Points without binary noise, so that three fees of 0.1 make 0.3."""
    return round(points, 9) + 0.0
