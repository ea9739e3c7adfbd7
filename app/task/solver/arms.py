"""Numbers the states of an arm (a child of the start and all below it), merging those that plan alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.task.environment import Environment
from app.task.priors import Discrete
from app.task.solver.forms import Form, either, then
from app.task.tree import START

HIDDEN = 0
"""A node's code while hidden; once known, its code is 1 + its value's place among the outcomes."""
MAX_EFFORT = 500_000
"""Bounds the time to number the arms: pairs of states combined, times the nodes that they cover."""

Outcomes = tuple[tuple[float, float], ...]
"""A prior's distinct values, ascending, each with its chance."""


class Unsolvable(ValueError):
    """The environment is beyond the solver, for the cause given."""


class Shape(NamedTuple):
    outcomes: Outcomes
    children: tuple["Shape", ...]


@dataclass(frozen=True)
class ArmKind:
    """Arms of one shape. Each lists its nodes in the same order, parents first."""

    shape: Shape
    arms: tuple[tuple[int, ...], ...]
    outcomes: tuple[Outcomes, ...]
    """By place in an arm."""


class Step(NamedTuple):
    """Appends `table[numbers[left], numbers[right]]` to a list of numbers that begins as the nodes' codes."""

    left: int
    right: int
    table: NDArray[np.int32]


@dataclass(frozen=True)
class ArmStates:
    """An arm's states, in an order in which a click always leads to a lower one."""

    steps: Sequence[Step]
    renumbering: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.renumbering)

    def of(self, codes: Sequence[Any]) -> Any:
        """The state, given each node's code; or many states, given an array of codes for each node."""
        numbers = list(codes)
        for left, right, table in self.steps:
            numbers.append(table[numbers[left], numbers[right]])
        return self.renumbering[numbers[-1]]


def arm_kinds(environment: Environment) -> list[ArmKind]:
    outcomes = [_outcomes(environment, node) for node in environment.tree.nodes]

    def describe(node: int) -> tuple[Shape, tuple[int, ...]]:
        below = sorted(map(describe, environment.tree.children[node]))
        nodes = (node, *(other for _, others in below for other in others))
        return Shape(outcomes[node], tuple(shape for shape, _ in below)), nodes

    alike: dict[Shape, list[tuple[int, ...]]] = {}
    for shape, nodes in map(describe, environment.tree.children[START]):
        alike.setdefault(shape, []).append(nodes)
    return [ArmKind(shape, tuple(arms), tuple(outcomes[n] for n in arms[0])) for shape, arms in alike.items()]


def _outcomes(environment: Environment, node: int) -> Outcomes:
    prior = environment.priors[node]
    if not isinstance(prior, Discrete):
        raise Unsolvable(f"the solver needs a list of values for every node, but node {node}'s are normal")
    chances: dict[float, float] = {}
    for value, chance in zip(prior.values, prior.probabilities, strict=True):
        chances[value] = chances.get(value, 0) + chance
    return tuple(sorted(chances.items()))


class _Part(NamedTuple):
    place: int
    """Where its state stands in the list of numbers."""
    forms: list[Form]
    examples: NDArray[np.int32]
    """By state, the codes of one belief that is in it."""


class Numbering:
    """Finds an arm's `states`, from the leaves up, and for each the codes of one of its beliefs."""

    def __init__(self, kind: ArmKind, effort_left: int = MAX_EFFORT) -> None:
        self._steps: list[Step] = []
        self.effort_left = effort_left
        self._kind = kind
        self._places = iter(range(len(kind.outcomes)))
        whole = self._number(kind.shape)
        order = np.argsort((whole.examples == HIDDEN).sum(axis=1), kind="stable")
        self.examples = whole.examples[order]
        self.states = ArmStates(self._steps, np.argsort(order).astype(np.int32))

    def _number(self, shape: Shape) -> _Part:
        place = next(self._places)
        prior_id = self._kind.outcomes.index(shape.outcomes)
        forms = [Form((prior_id,), (), 0), *(Form((), (), value) for value, _ in shape.outcomes)]
        own = _Part(place, forms, np.arange(len(forms), dtype=np.int32)[:, None])
        if not shape.children:
            return own
        below = self._number(shape.children[0])
        for child in shape.children[1:]:
            below = self._combine(below, self._number(child), either)
        return self._combine(own, below, then)

    def _combine(self, left: _Part, right: _Part, join: Callable[[Form, Form], Form]) -> _Part:
        nodes = left.examples.shape[1] + right.examples.shape[1]
        self.effort_left -= len(left.forms) * len(right.forms) * max(nodes, 5)
        if self.effort_left < 0:
            raise Unsolvable(
                f"the branch from node {self._kind.arms[0][0]} has too many states for the solver; "
                "use fewer nodes, or fewer values for each"
            )
        states: dict[Form, int] = {}
        cells = [[states.setdefault(join(a, b), len(states)) for b in right.forms] for a in left.forms]
        table = np.array(cells, dtype=np.int32)
        rows, columns = np.divmod(np.unique(table, return_index=True)[1], len(right.forms))
        self._steps.append(Step(left.place, right.place, table))
        place = len(self._kind.outcomes) + len(self._steps) - 1
        return _Part(place, list(states), np.hstack((left.examples[rows], right.examples[columns])))
