"""`power`: how often a planned test would find an effect, among people like a pilot's."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS

from app.analysis.analyzing import analyze, write_table
from app.analysis.plans import PlanSource
from app.analysis.statistics.comparisons import NO_SPREAD
from app.analysis.statistics.crossing import is_designed, plain_name
from app.analysis.statistics.planned import TestResult
from app.analysis.statistics.study import sample_cautions
from app.dataset.columns import Column
from app.dataset.tables import Dataset
from app.errors import UserError
from app.studies.faults import unknown

COLUMNS = (
    Column("participants", "integer", "", "In each group."),
    Column("power", "number", "", "The share of simulated studies with a significant result."),
    Column("low", "number", "", "The lower end of its 95% interval, for the number of simulations."),
    Column("high", "number", "", "Its upper end."),
)
TARGETS = (0.8, 0.9)
MAX_GROUP = 5_000
MAX_SIZES = 30
MAX_SIMULATIONS = 100_000
SMALL_PILOT = 20

_BATCH = 200
_SEARCH_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Power:
    """A power curve. Sizes are the participants to analyse in each group."""

    table: pd.DataFrame
    """power.csv."""
    needed: dict[float, int | None]
    """The size that gives 80% power, and 90%; None if it is beyond `MAX_GROUP`."""
    pilot: TestResult
    n_groups: int
    sd: float
    difference: float
    alpha: float
    simulations: int
    cautions: list[str]
    term: str | None = None
    """In a factorial test, the main effect or interaction. The groups are then its cells."""
    contrast: str = ""
    """The levels that `term` compares."""

    @property
    def summary(self) -> list[str]:
        from app.analysis.report.power import summary

        return summary(self)

    def write(self, folder: str | Path) -> Path:
        """Write power.csv and the report. Returns the report's path."""
        from app.analysis.report.power import write_report

        folder = Path(folder).expanduser()
        if (folder / "report.html").exists() and not (folder / "power.csv").exists():
            raise UserError(
                f"{folder} holds another report, which would be overwritten. Choose another --out."
            )
        folder.mkdir(parents=True, exist_ok=True)
        write_table(folder / "power.csv", COLUMNS, self.table)
        return write_report(self, folder)

    def __repr__(self) -> str:
        return "\n".join([*self.cautions, *self.summary, self.table.to_string(index=False)])

    def _repr_html_(self) -> str:
        from app.analysis.report.document import notebook_view

        return notebook_view([*self.cautions, *self.summary], self.table)


def power(
    data: Dataset | str | Path,
    plan: PlanSource = None,
    test: str | None = None,
    *,
    term: str | None = None,
    effect_size: float | None = None,
    difference: float | None = None,
    participants: Sequence[int] = (20, 40, 80, 160),
    alpha: float = 0.05,
    simulations: int = 4000,
    seed: int = 0,
    advance: Callable[[float], None] = lambda share: None,
) -> Power:
    """Find a test's power for each size of group, by resampling a pilot's participants.

    Give the effect in standard deviations (`effect_size`) or in the outcome's unit (`difference`).
    `test` is a name from the plan, by default its first. In a test of several factors, `term` is a main
    effect or an interaction, such as `fee:tutor`. `advance` hears each further share done.
    """
    sizes = sorted(set(participants))
    _check(effect_size, difference, sizes, alpha, simulations)
    analysis = analyze(data, plan)
    name = test or next(iter(analysis.tests_to_run))
    if name not in analysis.tests_to_run:
        raise UserError(f"In the plan, {unknown('test', name, analysis.tests_to_run)}")
    pilot = analysis.run(name, analysis.tests_to_run[name])
    contrast = _contrast(pilot, term, analysis.measures.crossing.declared)
    studies = _Studies(pilot, effect_size, difference, alpha, seed, contrast)
    share = 1 / (len(sizes) + len(TARGETS) * _SEARCH_ROUNDS)

    def power_at(size: int) -> float:
        return studies.power(size, simulations, lambda done: advance(done * share))

    rows = []
    for size in sizes:
        found = power_at(size)
        ends = stats.binomtest(round(found * simulations), simulations).proportion_ci(method="wilson")
        rows.append((size, found, *ends))
    return Power(
        table=pd.DataFrame(rows, columns=[column.name for column in COLUMNS]),
        needed={target: _size_for(target, studies, power_at) for target in TARGETS},
        pilot=pilot,
        n_groups=studies.n_groups,
        sd=studies.sd,
        difference=studies.shift,
        alpha=alpha,
        simulations=simulations,
        cautions=[
            *sample_cautions(analysis.data),
            *_cautions(pilot, analysis.measures.people, alpha, contrast),
        ],
        term=contrast.term if contrast else None,
        contrast=contrast.words if contrast else "",
    )


def _check(
    effect_size: float | None, difference: float | None, sizes: Sequence[int], alpha: float, simulations: int
) -> None:
    effects = [effect for effect in (effect_size, difference) if effect is not None]
    if len(effects) != 1 or not math.isfinite(effects[0]):
        raise UserError("Give one number for the effect: --effect-size, in SDs, or --difference.")
    if not 1 <= len(sizes) <= MAX_SIZES or sizes[0] < 2 or sizes[-1] > MAX_GROUP:
        raise UserError(f"--participants takes up to {MAX_SIZES} sizes, each from 2 to {MAX_GROUP:,}.")
    if not 0 < alpha <= 0.5:
        raise UserError("--alpha must be above 0, and at most 0.5.")
    if not 100 <= simulations <= MAX_SIMULATIONS:
        raise UserError(f"--simulations must be from 100 to {MAX_SIMULATIONS:,}.")


@dataclass(frozen=True)
class _Contrast:
    term: str
    weights: Any
    """For each cell's mean."""
    words: str


def _contrast(pilot: TestResult, term: str | None, declared: Mapping[str, list[str]]) -> _Contrast | None:
    """Of the last level of each of the term's columns with its first, averaged over the other columns.

    None where two groups will do. The levels are the study's, since a pilot may have tried only some.
    """
    test = pilot.test
    if pilot.values.empty:
        return None
    levels = {name: declared.get(name) or list(pilot.factors[name].cat.categories) for name in test.between}
    levels = {name: own for name, own in levels.items() if len(own) > 1}
    is_factorial = any(map(is_designed, levels)) and len(levels) + bool(test.within) > 1
    if not (term or is_factorial):
        return None
    if test.ranks:
        if term:
            raise UserError(f"The test {pilot.name} is by ranks, so it has no terms to choose from.")
        return None
    sets = [names for size in range(len(levels) + 1) for names in combinations(levels, size)]
    terms = {":".join([*map(plain_name, names), *["step"] * bool(test.within)]): names for names in sets}
    terms.pop("", None)
    wanted = sorted(plain_name(part.strip()) for part in (term or next(iter(terms))).split(":"))
    if not (chosen := next((one for one in terms if sorted(one.split(":")) == wanted), None)):
        raise UserError(f"In the test {pilot.name}, {unknown('term', term or '', terms)}")
    by_column: list[Any] = [
        np.eye(len(own))[-1] - np.eye(len(own))[0]
        if name in terms[chosen]
        else np.full(len(own), 1 / len(own))
        for name, own in levels.items()
    ]
    compared = [f"{levels[name][-1]} against {levels[name][0]}" for name in terms[chosen]]
    weights = reduce(np.kron, [np.ones(1), *by_column])
    return _Contrast(chosen, weights, ", and ".join(compared))


class _Studies:
    """Draws studies from the pilot's people, with each cell's mean removed, and tests them."""

    def __init__(
        self,
        pilot: TestResult,
        effect_size: float | None,
        difference: float | None,
        alpha: float,
        seed: int,
        contrast: _Contrast | None,
    ) -> None:
        if pilot.values.empty:
            raise UserError(f"The pilot has no data for the test {pilot.name}: {pilot.problem}.")
        test, values = pilot.test, pilot.values
        outcome = values.iloc[:, -1] - values.iloc[:, 0] if test.within else values.iloc[:, 0]
        columns = pd.concat([outcome, pilot.covariates], axis=1, ignore_index=True)
        cells = [columns.loc[cell.index] for cell in pilot.cells().values()]
        if (df := len(columns) - len(cells)) < 2:
            raise UserError(f"The pilot's {len(columns)} participants are too few to show how people differ.")
        # Removing means shrinks the spread, so it is put back to the pooled SD.
        self._people = pd.concat([cell - cell.mean() for cell in cells]).to_numpy() * math.sqrt(
            len(columns) / df
        )
        self.sd = float(self._people[:, 0].std())
        if self.sd < NO_SPREAD:
            raise UserError(
                f"In the test {pilot.name}, the pilot's participants do not differ from each other."
            )
        self.shift = self.sd * effect_size if effect_size is not None else difference or 0.0
        self.n_groups = 1 if not test.between and (test.within or test.summary == "slope") else 2
        self._weights = contrast.weights if contrast else None
        self.variance = float(contrast.weights @ contrast.weights) if contrast else self.n_groups
        """Of the estimate, with one person in each group and an SD of 1."""
        if contrast:
            self.n_groups = len(contrast.weights)
        self.alpha, self._ranks, self._rng = alpha, test.ranks, np.random.default_rng(seed)

    def power(self, size: int, simulations: int, advance: Callable[[float], None]) -> float:
        significant, most = 0, min(_BATCH, 2 * _BATCH // self.n_groups + 1)
        for start in range(0, simulations, most):
            batch = min(most, simulations - start)
            drawn = self._people[self._rng.integers(len(self._people), size=(batch, self.n_groups, size))]
            if self._weights is None:
                drawn[:, 0, :, 0] += self.shift
            else:
                drawn[..., 0] += self.shift * self._weights[:, None] / self.variance
            # A small group may draw one person every time. It then has no p value, and counts as a miss.
            with warnings.catch_warnings(action="ignore"):
                significant += int((self._p_values(drawn) < self.alpha).sum())
            advance(batch / simulations)
        return significant / simulations

    def _p_values(self, drawn: Any) -> Any:
        """`drawn` runs by study, group, participant and column: the outcome, then the covariates."""
        if self._weights is not None:
            return _contrast_p_values(drawn, self._weights)
        if drawn.shape[-1] > 1:
            return np.array([_adjusted_p(study) for study in drawn])
        groups = drawn[..., 0].swapaxes(0, 1)
        if self.n_groups == 1:
            return (
                stats.wilcoxon(*groups, axis=1) if self._ranks else stats.ttest_1samp(*groups, 0, 1)
            ).pvalue
        if self._ranks:
            return stats.mannwhitneyu(*groups, axis=1).pvalue
        return stats.ttest_ind(*groups, axis=1, equal_var=False).pvalue


def _contrast_p_values(drawn: Any, weights: Any) -> Any:
    """`Factorial`'s t test, for many studies with equal cells at once."""
    _, n_cells, size, width = drawn.shape
    means = drawn.mean(axis=2, keepdims=True)
    centred = (drawn - means).reshape(len(drawn), -1, width)
    outcome, covariates = centred[..., 0], centred[..., 1:]
    # The estimate is a weighted sum of the outcomes, and HC3 needs each person's weight and leverage.
    solver = np.linalg.pinv(covariates) if width > 1 else covariates.swapaxes(1, 2)
    imbalance = np.einsum("c,sck->sk", weights, (means - means.mean(axis=1, keepdims=True))[:, :, 0, 1:])
    shares = np.repeat(weights / size, size) - np.einsum("sk,skn->sn", imbalance, solver)
    leverage = 1 / size + np.einsum("snk,skn->sn", covariates, solver)
    residuals = outcome - np.einsum("snk,sk->sn", covariates, np.einsum("skn,sn->sk", solver, outcome))
    estimate = (shares * drawn[..., 0].reshape(len(drawn), -1)).sum(axis=1)
    error = np.linalg.norm(shares * residuals / (1 - leverage), axis=1)
    return 2 * stats.t.sf(abs(estimate / error), n_cells * (size - 1) - (width - 1))


def _adjusted_p(study: Any) -> float:
    n_groups, size, _ = study.shape
    people = study.reshape(n_groups * size, -1)
    coding = np.repeat([[1, 1], [-1, 1]] if n_groups == 2 else [[1]], size, axis=0)
    design = np.hstack([coding, people[:, 1:] - people[:, 1:].mean(axis=0)])
    return float(OLS(people[:, 0], design).fit(cov_type="HC3", use_t=True).pvalues[0])


def _size_for(target: float, studies: _Studies, power_at: Callable[[int], float]) -> int | None:
    """Start from the normal theory's size, and correct it by what the simulated studies give there."""

    def reach(power: float) -> float:
        """Grows as the root of the sample's size."""
        return max(float(stats.norm.isf(studies.alpha / 2) + stats.norm.ppf(min(power, 0.999))), 0.5)

    effect = max(abs(studies.shift) / studies.sd, 1e-6)
    size = studies.variance * (reach(target) / effect) ** 2 + 1
    for _ in range(_SEARCH_ROUNDS):
        if size > 2 * MAX_GROUP:
            break
        tried = max(round(size), 2)
        size = (tried - 1) * (reach(target) / reach(power_at(tried))) ** 2 + 1
    return max(math.ceil(size), 2) if size <= MAX_GROUP else None


def _cautions(pilot: TestResult, people: pd.DataFrame, alpha: float, contrast: _Contrast | None) -> list[str]:
    cautions = []
    if (n := len(pilot.values)) < SMALL_PILOT:
        cautions.append(
            f"The pilot has only {n} participants. With fewer than {SMALL_PILOT}, their spread is a rough "
            "guess, and so are these sizes."
        )
    if (people["mode"] == "simulated").any():
        cautions.append(
            "The differences between simulated participants are made up. Do not size a study on them."
        )
    is_pair = not contrast or ":" not in contrast.term
    if (n_pairs := sum(effect.kind == "pair" for effect in pilot.effects)) > 1 and alpha == 0.05 and is_pair:
        cautions.append(
            f"The test compares {n_pairs} pairs, and this is the power for one of them before adjustment. "
            f"To allow for Holm's adjustment at its strictest, use --alpha {0.05 / n_pairs:.3g}."
        )
    return cautions
