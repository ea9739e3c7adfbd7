"""Random-effects model selection over families (Penny et al. 2010), by Gibbs sampling."""

import math
from collections.abc import Mapping, Sequence
from typing import TypedDict

import numpy as np

from app.analysis.compiled import Floats, Integers, compiled
from app.analysis.models.simd import LANES, exponentiate

# All bootstraps share one chain, which gets this long to settle after each change of evidence.
# Ten times as long moves no share of the published fits by more than 0.004, even with noise added to them.
_SETTLING_SWEEPS = 10
_FIRST_SETTLING_SWEEPS = 10_000
_FEWEST_SWEEPS = 100_000
# Draws in a row are much alike, so with many bootstraps a few from each tell as much as a dozen.
_FEWEST_KEPT = 3


class Share(TypedDict):
    share: float
    exceedance: float
    interval: list[float]


def draw_shares(deviances: Floats, families: Sequence[str], bootstraps: int, seed: int) -> dict[str, Floats]:
    """Draws of each family's share of the population.

    `deviances` is -2 x the log evidence by model, participant and repeat, and NaN beyond a pair's last
    repeat. `families` is by model.
    """
    names = list(dict.fromkeys(families))
    members = np.array([[family == name for name in names] for family in families], float)
    prior = members @ (1 / members.sum(axis=0))
    n_repeats = np.isfinite(deviances).sum(axis=2)
    if n_repeats.max() == 1 or len(names) == 1:
        bootstraps = 1
    kept = max(_FEWEST_KEPT, math.ceil(_FEWEST_SWEEPS / bootstraps) - _SETTLING_SWEEPS * (bootstraps > 1))
    draws = _sample(deviances, n_repeats, prior, bootstraps, kept, np.random.default_rng(seed))
    return dict(zip(names, (draws @ members).T, strict=True))


def summarise(draws: Mapping[str, Floats]) -> dict[str, Share]:
    winners = np.argmax(list(draws.values()), axis=0)
    return {
        name: Share(
            share=round(float(shares.mean()), 6),
            exceedance=round(float((winners == place).mean()), 6),
            interval=central_interval(shares),
        )
        for place, (name, shares) in enumerate(draws.items())
    }


def central_interval(draws: Floats) -> list[float]:
    return list(np.quantile(draws, [0.025, 0.975]).round(6).tolist())


@compiled
def _sample(
    bics: Floats, n_repeats: Integers, prior: Floats, bootstraps: int, kept: int, rng: np.random.Generator
) -> Floats:
    """`kept` draws of the models' frequencies from each bootstrap. The inner loops are over participants."""
    n_models, n_people = n_repeats.shape
    padded = np.zeros(n_repeats.size + LANES)
    evidence = padded[: n_repeats.size].reshape((n_models, n_people))
    frequencies, marks = np.ones(n_models), np.zeros(n_people)
    draws = np.zeros((bootstraps * kept, n_models))
    for bootstrap in range(bootstraps):
        for person in range(n_people):
            lowest = np.inf
            for model in range(n_models):
                repeat = int(rng.random() * n_repeats[model, person])
                evidence[model, person] = bics[model, person, repeat]
                lowest = min(lowest, evidence[model, person])
            for model in range(n_models):
                evidence[model, person] = (lowest - evidence[model, person]) / 2
        exponentiate(padded, 0, evidence.size)

        for sweep in range(-_SETTLING_SWEEPS if bootstrap else -_FIRST_SETTLING_SWEEPS, kept):
            marks[:] = 0
            for model in range(n_models):
                frequency = frequencies[model]
                for person in range(n_people):
                    marks[person] += evidence[model, person] * frequency
            for person in range(n_people):
                marks[person] *= rng.random()
            # A participant is given the first model whose running total passes their mark.
            given, total = 0, 0.0
            for model in range(n_models):
                passed, frequency = 0, frequencies[model]
                for person in range(n_people):
                    marks[person] -= evidence[model, person] * frequency
                    passed += marks[person] < 0
                frequencies[model] = max(rng.standard_gamma(prior[model] + passed - given), 1e-100)
                given, total = passed, total + frequencies[model]
            if sweep >= 0:
                for model in range(n_models):
                    draws[bootstrap * kept + sweep, model] = frequencies[model] / total
    return draws
