"""A solved environment: looking values up, and storing the table."""

import hashlib
import io
import json
from collections.abc import Sequence
from functools import lru_cache
from operator import getitem
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.task.environment import Belief, Environment
from app.task.solver.arms import HIDDEN, ArmStates, Step, arm_kinds
from app.task.solver.space import index_terms
from app.task.tree import START

TIE = 1e-9
FORMAT = 1

Clicks = list[tuple[int, list[tuple[int, float]]]]
"""Each hidden node of an arm, with the states that revealing it leads to and their chances."""


class StaleSolution(ValueError):
    """The bytes are damaged, or were written in another format or for another problem. Solve again."""


class Solution:
    """The optimal way to click before the first move."""

    def __init__(
        self,
        environment: Environment,
        click_cost: float,
        states: Sequence[ArmStates],
        values: NDArray[np.float64],
        mean_clicks: float,
    ) -> None:
        self.environment = environment
        self.click_cost = click_cost
        self.mean_clicks = mean_clicks
        """When stopping wins its ties, and tied clicks are equally likely."""
        self._kinds = arm_kinds(environment)
        self._states = states
        self._values = values
        self._terms = [table.tolist() for table in index_terms(self._kinds, states)]
        self._read_arm = lru_cache(8192)(self._compute_arm)

    @property
    def n_states(self) -> int:
        return len(self._values)

    @property
    def start_value(self) -> float:
        return float(self._values[-1])

    @property
    def first_actions(self) -> list[int]:
        return self.best_actions(self.environment.belief([0], ()))

    def value(self, belief: Belief) -> float:
        """V*: the expected score from here under best play, leaving out the fees already paid."""
        return max(self.action_values(belief).values())

    def best_actions(self, belief: Belief) -> list[int]:
        return best_of(self.action_values(belief))

    def action_values(self, belief: Belief) -> dict[int, float]:
        """Q*, by hidden node, and under `START` for stopping. Known values must come from the priors."""
        readings = [
            [self._read_arm(number, nodes, tuple([belief[node] for node in nodes])) for nodes in kind.arms]
            for number, kind in enumerate(self._kinds)
        ]
        shares = [
            sum(map(getitem, terms, sorted(state for state, _ in arms)))
            for terms, arms in zip(self._terms, readings, strict=True)
        ]
        found = {START: float(self.environment.best_expected_sum(belief))}
        value_at = self._values.item
        for terms, arms, share in zip(self._terms, readings, shares, strict=True):
            other_kinds = sum(shares) - share
            for state, clicks in arms:
                others = [other for other, _ in arms]
                others.remove(state)
                for node, outcomes in clicks:
                    found[node] = -self.click_cost
                    for successor, chance in outcomes:
                        index = sum(map(getitem, terms, sorted([*others, successor])), other_kinds)
                        found[node] += chance * value_at(index)
        return found

    def _compute_arm(self, kind_number: int, nodes: tuple[int, ...], belief: Belief) -> tuple[int, Clicks]:
        states, priors = self._states[kind_number], self._kinds[kind_number].outcomes
        codes = []
        for node, value, outcomes in zip(nodes, belief, priors, strict=True):
            by_code = [None, *(possible for possible, _ in outcomes)]
            if value not in by_code:
                raise ValueError(f"{value} is not one of node {node}'s values")
            codes.append(by_code.index(value))
        clicks: Clicks = []
        for place, node in enumerate(nodes):
            if codes[place] == HIDDEN:
                outcomes_of_click = [
                    (int(states.of([*codes[:place], code, *codes[place + 1 :]])), chance)
                    for code, (_, chance) in enumerate(priors[place], start=1)
                ]
                clicks.append((node, outcomes_of_click))
        return int(states.of(codes)), clicks

    def to_bytes(self) -> bytes:
        """A line of JSON, then .npy arrays: the arms' tables, the distinct values, and their indices."""
        header = {
            "format": FORMAT,
            "problem": solution_key(self.environment, self.click_cost),
            "mean_clicks": self.mean_clicks,
            "steps": [[(step.left, step.right) for step in states.steps] for states in self._states],
        }
        file = io.BytesIO()
        file.write(json.dumps(header).encode() + b"\n")
        for states in self._states:
            for table in (*(step.table for step in states.steps), states.renumbering):
                np.save(file, table)
        distinct, which = np.unique(self._values, return_inverse=True)
        np.save(file, distinct)
        np.save(file, which.astype(np.min_scalar_type(len(distinct))))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, environment: Environment, click_cost: float, data: bytes) -> Self:
        file = io.BytesIO(data)
        try:
            header = json.loads(file.readline())
            if (header["format"], header["problem"]) != (FORMAT, solution_key(environment, click_cost)):
                raise ValueError("it has another format, or solves another problem")
            states = [
                ArmStates([Step(left, right, np.load(file)) for left, right in steps], np.load(file))
                for steps in header["steps"]
            ]
            values = np.load(file)[np.load(file)]
        except (ValueError, LookupError, EOFError) as error:
            raise StaleSolution(f"the stored solution cannot be used: {error}") from error
        return cls(environment, click_cost, states, values, header["mean_clicks"])


def best_of(action_values: dict[int, float]) -> list[int]:
    best = max(action_values.values())
    return sorted(action for action, value in action_values.items() if value >= best - TIE)


def solution_key(environment: Environment, click_cost: float) -> str:
    """Alike for 1 and 1.0, since a stored study may spell a number either way."""
    problem = json.loads(json.dumps([environment.to_json(), click_cost]), parse_int=float)
    return hashlib.sha256(json.dumps(problem).encode()).hexdigest()
