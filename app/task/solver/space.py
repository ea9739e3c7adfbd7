"""Every state of the whole tree, and its place in one table. Like arms are interchangeable."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from app.task.environment import Environment
from app.task.solver.arms import MAX_EFFORT, ArmKind, ArmStates, Numbering, Unsolvable, arm_kinds

MAX_STATES = 10_000_000


def count_states(kinds: Sequence[ArmKind], states: Sequence[ArmStates]) -> int:
    return math.prod(map(_multisets, kinds, states))


def _multisets(kind: ArmKind, states: ArmStates) -> int:
    return math.comb(len(states) + len(kind.arms) - 1, len(kind.arms))


def index_terms(kinds: Sequence[ArmKind], states: Sequence[ArmStates]) -> list[NDArray[np.int64]]:
    """By kind, a table. Sort each kind's arms by state; the index is the sum of `table[place, state]`.

    This is the combinatorial number system, so lowering any arm's state lowers the index.
    """
    tables, stride = [], 1
    for kind, arm_states in zip(kinds, states, strict=True):
        rows = [np.arange(len(arm_states), dtype=np.int64)]
        for _ in kind.arms[1:]:
            rows.append(rows[-1].cumsum())
        tables.append(np.array(rows) * stride)
        stride *= _multisets(kind, arm_states)
    return tables


@lru_cache(maxsize=4)
def number_arms(environment: Environment) -> tuple[list[ArmKind], list[Numbering]]:
    """Raises `Unsolvable` where the table would be too large."""
    kinds, numberings, effort_left = arm_kinds(environment), [], MAX_EFFORT
    for kind in kinds:
        numberings.append(Numbering(kind, effort_left))
        effort_left = numberings[-1].effort_left
    size = count_states(kinds, [numbering.states for numbering in numberings])
    if size > MAX_STATES:
        amount = f"{size:,}" if size < 10**15 else f"over 10^{len(str(size)) - 1}"
        raise Unsolvable(
            f"this environment has {amount} states, and the solver takes at most {MAX_STATES:,}; "
            "use fewer nodes, or fewer values for each"
        )
    return kinds, numberings
