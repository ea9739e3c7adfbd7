"""The fit and the evidence of any model, from nothing but its likelihood and its parameters' ranges."""

import math

import numpy as np
import scipy  # It loads `stats` and `optimize` on first use, which only a plug-in's model needs.
from scipy.special import logsumexp, ndtr, ndtri

from app.analysis.compiled import Floats
from app.analysis.fitting.method import Optimum, near_an_end
from app.analysis.models import Model
from app.dataset.tables import Participant
from app.errors import UserError

_CANDIDATES, _DESCENTS = 32, 3
_IMPOSSIBLE = 1e12
_DRAWS_PER_ROUND, _ROUNDS = 128, 3
_STEP = 0.02


class SearchFitter:
    """Fits any model to one participant. A point holds each parameter as a fraction of its prior."""

    def __init__(self, participant: Participant) -> None:
        self._participant = participant

    def fit(self, model: Model, seed: int) -> Optimum:
        point = self._best_point(model, np.random.default_rng(seed))
        nll = self._nll(point, model)
        if nll >= _IMPOSSIBLE:
            raise UserError(
                f"The model {model.name} gives participant {self._participant.id} a likelihood of 0 at every "
                "value tried. Give every possible decision some probability, as a rate of slips does."
            )
        at_bound = (name for name, part in zip(model.parameters, point, strict=True) if near_an_end(part))
        return Optimum(nll, nll, _values(model, point), tuple(at_bound))

    def log_evidence(self, model: Model) -> float:
        """By adaptive importance sampling, on a scale where the prior is a standard normal."""
        n, rng = len(model.parameters), np.random.default_rng(0)
        if not n:
            return -self._nll(np.empty(0), model)

        def objective(z: Floats) -> float:
            return self._nll(ndtr(z), model) + float(z @ z + n * math.log(2 * math.pi)) / 2

        centre = scipy.optimize.minimize(objective, ndtri(self._best_point(model, rng).clip(0.001, 0.999))).x
        steps = _STEP * np.eye(n)
        corners = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
        hessian = [
            [sum(a * b * objective(centre + a * one + b * other) for a, b in corners) for other in steps]
            for one in steps
        ]
        curvatures, axes = np.linalg.eigh(np.array(hessian) / (2 * _STEP) ** 2)
        spread = axes / curvatures.clip(1, 1e8) @ axes.T
        # Every round's draws are weighed against all the rounds' proposals together. The first is wide.
        proposals, draws, values = [], np.empty((0, n)), np.empty(0)
        for proposal in range(_ROUNDS + 1):
            location, shape = (centre, spread) if proposal else (np.zeros(n), np.eye(n))
            proposals.append(scipy.stats.multivariate_t(location, shape, df=5))
            fresh = proposals[-1].rvs(_DRAWS_PER_ROUND, random_state=rng).reshape(-1, n)
            draws, values = np.vstack([draws, fresh]), np.append(values, list(map(objective, fresh)))
            log_weights = -values - logsumexp([each.logpdf(draws) for each in proposals], axis=0)
            if proposal:
                weights = np.exp(log_weights - logsumexp(log_weights))
                centre = weights @ draws
                spread = (spread + (draws - centre).T * weights @ (draws - centre)) / 2
        return float(logsumexp(log_weights)) - math.log(_DRAWS_PER_ROUND)

    def _best_point(self, model: Model, rng: np.random.Generator) -> Floats:
        if not (n := len(model.parameters)):
            return np.empty(0)
        starts = sorted(rng.random((_CANDIDATES, n)), key=lambda point: self._nll(point, model))[:_DESCENTS]
        # A likelihood is often 0 on a bound itself.
        ends = [
            scipy.optimize.minimize(self._nll, start, (model,), bounds=[(1e-6, 1 - 1e-6)] * n)
            for start in starts
        ]
        return np.asarray(min(ends, key=lambda end: end.fun).x)

    def _nll(self, point: Floats, model: Model) -> float:
        values = _values(model, point.clip(1e-9, 1 - 1e-9))
        nll = -float(model.log_likelihood(self._participant, **values))
        if not nll > -1e-9:
            raise UserError(
                f"The model {model.name} gives participant {self._participant.id} a log-likelihood of {-nll} "
                f"at {values}. It must be the logarithm of a probability."
            )
        return min(nll, _IMPOSSIBLE)


def _values(model: Model, point: Floats) -> dict[str, float]:
    return {name: p.at(part) for (name, p), part in zip(model.parameters.items(), point, strict=True)}
