"""The range over which each feature is normalised, for any environment."""

import math
from collections import Counter

import numpy as np

from app.analysis.compiled import Floats
from app.analysis.features.catalogue import FEATURE_NAMES, GATES
from app.task.environment import Environment


def feature_ranges(environment: Environment) -> Floats:
    """Two rows: each feature's raw value that becomes 0, and the one that becomes 1."""
    tree, priors = environment.tree, environment.priors
    nodes = tree.depth_first[1:]
    inner = [priors[node] for node in nodes if tree.children[node]]
    lowest, highest = min(priors[node].low for node in nodes), max(priors[node].high for node in nodes)
    worst_path = min(environment.path_sums([prior.low for prior in priors]))
    best_path = max(environment.path_sums([prior.high for prior in priors]))
    depth, widest_level = max(tree.depths), max(Counter(tree.depths).values())
    descendants = max(len(tree.descendants[node]) for node in nodes)

    upper_ends = {
        "ancestor_count": depth - 1,
        "branch_count": depth,
        "count_observed_node_branch": depth,
        "depth": depth,
        "depth_count": widest_level,
        "get_level_observed_std": (highest - lowest) / 2,
        "immediate_successor_count": max(len(tree.children[node]) for node in nodes),
        "level_count": widest_level,
        "max_uncertainty": math.sqrt(max(environment.path_sums([prior.sd**2 for prior in priors]))),
        "num_clicks_adaptive": 0,
        "observed_height": depth - 1,
        "siblings_count": max(map(len, tree.children)) - 1,
        "sq_successor_count": descendants**2,
        "successor_count": descendants,
        "successor_uncertainty": max(sum(priors[n].sd for n in tree.descendants[node]) for node in nodes),
        "trial_level_std": (highest - lowest) / 2,
        "uncertainty": max(prior.sd for prior in priors),
    }
    ranges: dict[str, tuple[float, float]] = {
        **{name: (0, end) for name, end in upper_ends.items()},
        **dict.fromkeys((*GATES, "hp_-48", "hp_-24", "hp_-8", "hp_0"), (-1, 0)),
        **dict.fromkeys(
            ("best_largest", "max_immediate_successor", "max_successor", "soft_pruning"), (lowest, highest)
        ),
        "best_expected": (worst_path, best_path),
        "constant": (1, 1),
        "is_max_path_observed": (-1, -1),
        "max_expected_return": (lowest, best_path),
        "parent_value": (min((p.low for p in inner), default=0), max((p.high for p in inner), default=0)),
        "soft_satisficing": (-best_path, -lowest),
    }
    return np.array([ranges.get(name, (0, 1)) for name in FEATURE_NAMES], dtype=float).T.copy()
