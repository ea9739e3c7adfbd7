"""Which priors the nodes of each recorded trial were drawn from."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from app.analysis.importers.records import Hints, RecordedTrial, Recording, by_setting, grouped
from app.analysis.importers.samples import MAX_DISCRETE_VALUES, Sample, alike, alike_nodes, drawn_problems
from app.analysis.importers.trees import describe_tree, settle_trees
from app.errors import UserError
from app.task.environment import Environment
from app.task.priors import START_PRIOR, Discrete, Normal, Prior
from app.task.tree import Tree

_FEW_PROBLEMS = 10
# Nearly every design is uniform, so only strong evidence overturns that.
_NOT_UNIFORM = 1e-4
# The flight task's problems are designed, not drawn, so its published prior cannot be had from them exactly.
_FLIGHT_PRIOR = Normal(4.5, 10.6)


def settle_environments(recording: Recording, hints: Hints) -> dict[str, Environment]:
    """Name each trial's environment, and say in the notes how each is known."""
    names: dict[Environment, str] = {}
    for tree, tree_origin, on_tree in settle_trees(recording, hints):
        for group in _sharing_priors(tree, on_tree):
            environment, origin = _choose_environment(tree, group, hints)
            if environment not in names:
                kind = "practice" if group[0].practice else "main"
                taken = sum(name.startswith(kind) for name in names.values())
                names[environment] = f"{kind}-{taken + 1}" if taken else kind
                recording.notes.append(
                    f"Environment {names[environment]}: {describe_tree(tree)}, {tree_origin}. "
                    f"Values, {origin}: {describe_priors(environment)}."
                )
            for trial in group:
                trial.environment = names[environment]
    return {name: environment for environment, name in names.items()}


def describe_priors(environment: Environment) -> str:
    tree = environment.tree
    if len(set(environment.priors[1:])) == 1:
        return f"every node has {_describe_prior(environment.priors[1])}"
    parts = []
    for depth, nodes in sorted(grouped(tree.nodes[1:], lambda node: tree.depths[node]).items()):
        by_prior = grouped(nodes, lambda node: environment.priors[node])
        for prior, members in by_prior.items():
            place = f"step {depth}" if len(by_prior) == 1 else f"node {', '.join(map(str, members))}"
            parts.append(f"{place} has {_describe_prior(prior)}")
    return "; ".join(parts)


def _describe_prior(prior: Prior) -> str:
    if isinstance(prior, Normal):
        return f"a normal prior with mean {prior.mean:g} and sd {prior.sd:g}"
    values = ", ".join(f"{value:g}" for value in prior.values)
    if len(set(prior.probabilities)) == 1:
        return values
    return f"{values} with chances {', '.join(f'{chance:.3g}' for chance in prior.probabilities)}"


def _sharing_priors(tree: Tree, trials: Sequence[RecordedTrial]) -> list[list[RecordedTrial]]:
    """Conditions and blocks are pooled unless their values differ."""
    levels = grouped(tree.nodes[1:], lambda node: tree.depths[node]).values()
    groups: list[tuple[Sample, list[RecordedTrial]]] = []
    for setting in by_setting(trials):
        problems = drawn_problems(setting)
        for known, group in groups:
            if all(alike(known[:, nodes], problems[:, nodes]) for nodes in levels):
                group += setting
                break
        else:
            groups.append((problems, list(setting)))
    return [group for _, group in groups]


def _choose_environment(tree: Tree, trials: Sequence[RecordedTrial], hints: Hints) -> tuple[Environment, str]:
    problems = drawn_problems(trials)
    if given := _given_environment(tree, trials, problems, hints):
        return given, "as given"
    evidence = f"{len(problems):,} problems"
    values, prior = problems[:, 1:], _FLIGHT_PRIOR
    agrees = abs(values.mean() - prior.mean) < prior.sd / 5 and abs(values.std() - prior.sd) < prior.sd / 5
    if agrees and trials[0].moves_reveal:
        origin = f"taken to be the flight task's, with which {evidence} agree"
        return Environment.by_depth(tree, [prior] * max(tree.depths)), origin
    if len(problems) < _FEW_PROBLEMS and not trials[0].practice:
        evidence += ", which is too few to be sure of them (--study FILE settles it)"
    return _infer_environment(tree, problems), f"inferred from {evidence}"


def _given_environment(
    tree: Tree, trials: Sequence[RecordedTrial], problems: Sample, hints: Hints
) -> Environment | None:
    """Of the given environments on this tree, the one under which the values are likeliest."""
    fits = {
        environment: sum(
            _log_likelihood(prior, problems[:, node]) for node, prior in enumerate(environment.priors)
        )
        for environment in hints.environments
        if environment.tree == tree
    }
    if fits and max(fits.values()) > -math.inf:
        return max(fits, key=lambda environment: fits[environment])
    if fits and not trials[0].practice:
        raise UserError(
            f"The study's environments cannot have given the values of trials such as {trials[0].where}. "
            "Correct the study, or leave out --study to have the values inferred."
        )
    return None


def _log_likelihood(prior: Prior, values: Sample) -> float:
    if isinstance(prior, Normal):
        return float(
            np.sum(-0.5 * ((values - prior.mean) / prior.sd) ** 2 - math.log(prior.sd * math.sqrt(math.tau)))
        )
    chances = (values[:, None] == np.array(prior.values)) @ np.array(prior.probabilities)
    return float(np.sum(np.log(chances))) if chances.all() else -math.inf


def _infer_environment(tree: Tree, problems: Sample) -> Environment:
    priors: list[Prior] = [START_PRIOR] * len(tree)
    for level in grouped(tree.nodes[1:], lambda node: tree.depths[node]).values():
        for nodes in alike_nodes(problems, level):
            prior = _infer_prior(problems[:, nodes].ravel())
            for node in nodes:
                priors[node] = prior
    return Environment(tree, tuple(priors))


def _infer_prior(sample: Sample) -> Prior:
    """The simplest prior that the sample does not contradict."""
    values, counts = np.unique(sample, return_counts=True)
    if len(values) > MAX_DISCRETE_VALUES:
        if len(sample) >= 5 * len(values) and _chance_of(counts, np.ones(len(values))) > _NOT_UNIFORM:
            return Discrete.uniform(_plain(values))
        mean, sd = float(sample.mean()), float(sample.std(ddof=1))
        centred = abs(mean) < 3.3 * sd / math.sqrt(len(sample))
        return Normal(0 if centred else float(f"{mean:.3g}"), float(f"{sd:.3g}"))
    # A small sample from the usual symmetric values is likely to lack some of them.
    mirrored = np.union1d(values, -values)
    if (len(values) / len(mirrored)) ** len(sample) > 0.01 and len(mirrored) > len(values):
        return Discrete.uniform(_plain(mirrored))
    if _chance_of(counts, np.ones(len(values))) > _NOT_UNIFORM:
        return Discrete.uniform(_plain(values))
    for parts in range(len(values) + 1, 21):
        shares = np.maximum(np.round(counts / len(sample) * parts), 1)
        if shares.sum() == parts and _chance_of(counts, shares) > 0.05:
            return Discrete(_plain(values), tuple((shares / parts).tolist()))
    # As from a narrow normal prior, rounded. Noise in its mean would pass into every expected score.
    both_sides = np.array([np.sum(sample == value) for value in mirrored])
    even = (both_sides + both_sides[::-1]) / 2
    if _chance_of(both_sides, even) > 0.05:
        return Discrete(_plain(mirrored), tuple((even / len(sample)).tolist()))
    return Discrete(_plain(values), tuple((counts / len(sample)).tolist()))


def _chance_of(counts: NDArray[Any], shares: NDArray[Any]) -> float:
    """The p of a chi-square test that the counts follow the shares."""
    expected = shares / shares.sum() * counts.sum()
    return float(chdtrc(max(len(counts) - 1, 1), np.sum((counts - expected) ** 2 / expected)))


def _plain(values: Sample) -> tuple[float, ...]:
    return tuple(int(value) if value.is_integer() else value for value in values.tolist())
