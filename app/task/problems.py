"""Sets of problems in which planning pays: the best path is good, and looking a little ahead is not."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.task.environment import Environment
from app.task.tree import START, Tree

Floats = NDArray[np.float64]

TOLERANCE = 0.01
"""How far the set's mean, sd and best-path mean may lie from the design's, as a share of its range."""
PLANNERS = ("choosing at random", "looking one step ahead", "looking two steps ahead")
MAX_ROUNDS = 600
MAX_IDLE_ROUNDS = 40
MIN_SWAPS_A_ROUND = 200


@dataclass(frozen=True)
class ProblemDesign:
    """Whole rewards from `low` to `high`. The other figures are over the whole set; None sets no aim."""

    low: float
    high: float
    mean: float
    sd: float
    best_path_mean: float | None = None
    myopic_mean_below: float | None = None
    """A bound on the mean return of random choice, and of looking one or two steps ahead of each move."""


class UnreachableDesign(ValueError):
    """No set of problems was found that meets the design, for the cause given."""


def generate_problems(
    environment: Environment, design: ProblemDesign, count: int, seed: int
) -> list[list[float]]:
    """`count` lists of rewards by node, the same for the same arguments."""
    tree = environment.tree
    if count < 1:
        raise UnreachableDesign("there must be at least one problem")
    # Unlike NumPy's newer generators, this one's stream is frozen across versions.
    rng = np.random.RandomState(seed % 2**32)
    rewards = np.zeros((count, len(tree)))
    rewards[:, 1:] = rng.permutation(_reward_pool(design, count * (len(tree) - 1))).reshape(count, -1)
    _rearrange(tree, rewards, design, rng)
    problems: list[list[float]] = rewards.astype(int).tolist()
    return problems


def _reward_pool(design: ProblemDesign, size: int) -> Floats:
    """Evenly spaced quantiles of the smoothest distribution with that mean and sd."""
    low, high = np.ceil(design.low), np.floor(design.high)
    if not low < design.mean < high:
        raise UnreachableDesign(f"the mean ({design.mean:g}) must lie between low and high")
    widest = ((design.mean - low) * (high - design.mean)) ** 0.5
    if not 0 < design.sd < widest:
        raise UnreachableDesign(f"with that range and mean, sd must be above 0 and below {widest:.3g}")

    values = np.unique(np.linspace(low, high, 2001).round())
    chances = _smoothest_chances((values - design.mean) / design.sd)
    pool: Floats = values[chances.cumsum().searchsorted((np.arange(size) + 0.5) / size)]
    # Few whole numbers can match two moments only roughly.
    if (
        max(abs(pool.mean() - design.mean), abs(pool.std() - design.sd))
        > _tolerance(design) + design.sd / size
    ):
        raise UnreachableDesign(
            f"{size} whole rewards came no nearer than mean {pool.mean():.1f} and sd {pool.std():.1f}"
        )
    return pool


def _smoothest_chances(scaled: Floats) -> Floats:
    """The chances of most entropy that give these values mean 0 and sd 1, or as near as can be."""
    moments = np.array([scaled, scaled**2 - 1])
    tilt = np.array([0, -0.5])
    for _ in range(40):  # Newton's method on the log of the normaliser, halving a step until it helps.
        logits = tilt @ moments
        log_total = np.logaddexp.reduce(logits)
        chances: Floats = np.exp(logits - log_total)
        curvature = np.cov(moments, aweights=chances, ddof=0) + 1e-9 * np.eye(2)
        step = np.linalg.lstsq(curvature, moments @ chances, rcond=None)[0]
        steps = (step / 2**halvings for halvings in range(40))
        tilt -= next((s for s in steps if np.logaddexp.reduce((tilt - s) @ moments) <= log_total), 0)
    chances /= chances.sum()
    return chances


def _tolerance(design: ProblemDesign) -> float:
    return TOLERANCE * (design.high - design.low)


def _returns(tree: Tree, rewards: Floats) -> Floats:
    """By problem: the best path's sum, and then what each of `PLANNERS` earns, choosing evenly among ties."""
    own = rewards.T
    two_steps = own.copy()
    earned = np.repeat(own[:, None, :], 1 + len(PLANNERS), axis=1)
    for node in reversed(tree.depth_first):
        if children := list(tree.children[node]):
            after, near = earned[children], own[children]
            two_steps[node] += near.max(axis=0)
            seen = np.stack((after[:, 0], np.zeros_like(near), near, two_steps[children]), axis=1)
            chosen = seen == seen.max(axis=0)
            earned[node] += (after * chosen).sum(axis=0) / chosen.sum(axis=0)
    return np.transpose(earned[START])


def _misses(means: Floats, design: ProblemDesign, count: int) -> Floats:
    """How far each mean of `_returns` is from meeting the design."""
    misses = np.zeros_like(means)
    if design.best_path_mean is not None:
        allowed = max(_tolerance(design), 0.5 / count)
        misses[..., 0] = np.abs(means[..., 0] - design.best_path_mean) - allowed
    if design.myopic_mean_below is not None:
        misses[..., 1:] = means[..., 1:] - design.myopic_mean_below + 1e-6
    return misses.clip(min=0)


def _rearrange(tree: Tree, rewards: Floats, design: ProblemDesign, rng: np.random.RandomState) -> None:
    """Swap rewards within problems, keeping the swaps that do no harm, until the design is met."""
    count = len(rewards)
    tries = max(1, MIN_SWAPS_A_ROUND // count)
    returns = _returns(tree, rewards)
    idle_rounds = 0
    for _ in range(MAX_ROUNDS):
        means = returns.mean(axis=0)
        misses = _misses(means, design, count)
        if not misses.any():
            return
        if idle_rounds == MAX_IDLE_ROUNDS:
            break
        rows = np.arange(count * tries)
        one, other = rng.randint(1, len(tree), (2, len(rows)))
        swapped = np.repeat(rewards, tries, axis=0)
        swapped[rows, one], swapped[rows, other] = swapped[rows, other], swapped[rows, one]
        swapped_returns = _returns(tree, swapped)
        gains = (swapped_returns - np.repeat(returns, tries, axis=0)) / count
        harm = (_misses(means + gains, design, count) ** 2).sum(axis=1) - (misses**2).sum()
        picked = harm.reshape(count, tries).argmin(axis=1) + np.arange(count) * tries
        picked = rng.permutation(picked[harm[picked] <= 0])
        # Swaps that each help may overshoot together, so take only as many as do the most good.
        left = (_misses(means + gains[picked].cumsum(axis=0), design, count) ** 2).sum(axis=1)
        idle_rounds = 0 if left.min(initial=np.inf) < 0.99 * (misses**2).sum() else idle_rounds + 1
        if len(picked):
            picked = picked[: len(picked) - left[::-1].argmin() if left.all() else left.argmin() + 1]
            rewards[picked // tries], returns[picked // tries] = swapped[picked], swapped_returns[picked]
    best, *planners = returns.mean(axis=0)
    raise UnreachableDesign(
        f"in the nearest problems found, the best path averages {best:.1f} and "
        f"{PLANNERS[int(np.argmax(planners))]} {max(planners):.1f}; "
        "move best_path_mean or myopic_mean_below towards those"
    )
