"""Sums and maxima of independent values, exact while outcomes are few and on a grid beyond that."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.task.priors import Discrete, Normal, Prior

Floats = NDArray[np.float64]

MAX_OUTCOMES = 2048
GRID_CELLS = 520
"""A grid's step is the smallest power of two at which this many cells span the outcomes."""
NORMAL_REACH = 5
"""In standard deviations."""
NEGLIGIBLE = 1e-8


class Distribution(NamedTuple):
    values: Floats
    """Ascending."""
    masses: Floats


Uncertain = Distribution | float


def mean(value: Uncertain) -> float:
    return float(value.values @ value.masses) if isinstance(value, Distribution) else value


@lru_cache(maxsize=512)
def from_prior(prior: Prior) -> Uncertain:
    if prior.low == prior.high:
        return prior.low
    if isinstance(prior, Discrete):
        return _bounded(_merged(np.array(prior.values, dtype=float), np.array(prior.probabilities)))
    return _on_grid(prior, _grid_step(2 * NORMAL_REACH * prior.sd))


def plus_known(value: Uncertain, known: float) -> Uncertain:
    return (
        Distribution(value.values + known, value.masses) if isinstance(value, Distribution) else value + known
    )


def plus_unknown(value: Uncertain, prior: Prior) -> Uncertain:
    added = from_prior(prior)
    if not isinstance(value, Distribution):
        return plus_known(added, value)
    if not isinstance(added, Distribution):
        return plus_known(value, added)
    if len(value.values) * len(added.values) <= MAX_OUTCOMES:
        sums = np.add.outer(value.values, added.values)
        return _merged(sums.ravel(), np.outer(value.masses, added.masses).ravel())
    step = _grid_step(value.values[-1] - value.values[0] + added.values[-1] - added.values[0])
    value, added = _split(value, step), _on_grid(prior, step)
    masses = np.convolve(value.masses, added.masses)
    first, last = masses.cumsum().searchsorted((NEGLIGIBLE, 1 - NEGLIGIBLE)).tolist()
    masses = masses[first : last + 1]
    values = np.arange(first, first + len(masses)) * step + (value.values[0] + added.values[0])
    return Distribution(values, masses / masses.sum())


def larger(one: Uncertain, other: Uncertain) -> Uncertain:
    if not isinstance(one, Distribution):
        return _at_least(other, one) if isinstance(other, Distribution) else max(one, other)
    if not isinstance(other, Distribution):
        return _at_least(one, other)
    values = np.concatenate((one.values, other.values))
    order = values.argsort(kind="stable")
    values = values[order]
    masses = np.concatenate((one.masses, other.masses))[order]
    masses_of_one = masses * (order < len(one.values))
    at_most = masses_of_one.cumsum() * (masses - masses_of_one).cumsum()
    kept = at_most > 0
    kept[:-1] &= values[:-1] != values[1:]
    at_most = at_most[kept]
    masses = at_most.copy()
    masses[1:] -= at_most[:-1]
    return _bounded(Distribution(values[kept], masses))


def _at_least(value: Distribution, floor: float) -> Uncertain:
    beaten = int(value.values.searchsorted(floor, side="right"))
    if beaten == len(value.values):
        return floor
    if beaten == 0:
        return value
    values, masses = value.values[beaten - 1 :].copy(), value.masses[beaten - 1 :].copy()
    values[0], masses[0] = floor, value.masses[:beaten].sum()
    return Distribution(values, masses)


def _merged(values: Floats, masses: Floats) -> Distribution:
    distinct, places = np.unique(values.round(12), return_inverse=True)
    return Distribution(distinct, np.bincount(places, masses).astype(float, copy=False))


def _bounded(value: Distribution) -> Distribution:
    if len(value.values) <= MAX_OUTCOMES:
        return value
    return _split(value, _grid_step((value.values[-1] - value.values[0]) / 2))


def _grid_step(span: float) -> float:
    return 2.0 ** math.frexp(span / GRID_CELLS)[1]


def _split(value: Distribution, step: float) -> Distribution:
    """Each mass shared between the two nearest multiples of `step`, so that the mean is kept."""
    first = math.floor(value.values[0] / step)
    places = value.values / step - first
    cells = places.astype(np.intp)
    upper = value.masses * (places - cells)
    masses = np.bincount(cells, value.masses - upper, cells[-1] + 2).astype(float, copy=False)
    masses[1:] += np.bincount(cells, upper)
    return Distribution((np.arange(len(masses)) + float(first)) * step, masses)


@lru_cache(maxsize=512)
def _on_grid(prior: Prior, step: float) -> Distribution:
    if isinstance(prior, Normal) and prior.sd >= step:
        reach = math.ceil(NORMAL_REACH * prior.sd / step)
        offsets = np.arange(-reach, reach + 1, dtype=float) * step
        density = np.exp(-0.5 * (offsets / prior.sd) ** 2)
        return Distribution(prior.mean + offsets, density / density.sum())
    outcomes = from_prior(prior)
    assert isinstance(outcomes, Distribution)
    return _split(outcomes, step)
