"""What a node's value may be before it is revealed."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, Self


@dataclass(frozen=True)
class Discrete:
    values: tuple[float, ...]
    probabilities: tuple[float, ...]

    @classmethod
    def uniform(cls, values: Iterable[float]) -> Self:
        outcomes = tuple(values)
        return cls(outcomes, (1 / len(outcomes),) * len(outcomes))

    @cached_property
    def mean(self) -> float:
        return math.fsum(v * p for v, p in zip(self.values, self.probabilities, strict=True))

    @cached_property
    def sd(self) -> float:
        pairs = zip(self.values, self.probabilities, strict=True)
        return math.sqrt(math.fsum((v - self.mean) ** 2 * p for v, p in pairs))

    @property
    def low(self) -> float:
        return min(self.values)

    @property
    def high(self) -> float:
        return max(self.values)

    def draw(self, rng: Random) -> float:
        return rng.choices(self.values, self.probabilities)[0]

    def to_json(self) -> dict[str, Any]:
        return {"values": list(self.values), "probabilities": list(self.probabilities)}


@dataclass(frozen=True)
class Normal:
    """A normal prior. Its extremes are, by convention, two standard deviations out."""

    mean: float
    sd: float

    @property
    def low(self) -> float:
        return self.mean - 2 * self.sd

    @property
    def high(self) -> float:
        return self.mean + 2 * self.sd

    def draw(self, rng: Random) -> float:
        """A value as a participant sees it: whole, unless that would distort a narrow prior."""
        value = rng.gauss(self.mean, self.sd)
        return round(value) if self.sd >= 2 else round(value, 2)

    def to_json(self) -> dict[str, Any]:
        return {"mean": self.mean, "sd": self.sd}


Prior = Discrete | Normal

START_PRIOR = Discrete.uniform([0])


def prior_from_json(document: Mapping[str, Any]) -> Prior:
    if "values" in document:
        return Discrete(tuple(document["values"]), tuple(document["probabilities"]))
    return Normal(document["mean"], document["sd"])
