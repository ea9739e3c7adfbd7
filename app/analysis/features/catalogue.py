"""The features' names, and which of them play which part."""

from collections.abc import Iterable

import numpy as np

from app.analysis.compiled import Integers

FEATURE_NAMES = (
    "termination_constant", "all_leaf_nodes_observed", "all_roots_observed", "ancestor_count",
    "are_max_paths_observed", "best_expected", "best_largest", "branch_count", "click_count", "constant",
    "count_observed_node_branch", "depth", "depth_count", "get_level_observed_std", "hp_-24", "hp_-48",
    "hp_-8", "hp_0", "hs_0.0", "hs_16.0", "hs_24.0", "hs_32.0", "hs_40.0", "hs_48.0", "hs_8.0",
    "immediate_successor_count", "is_leaf", "is_max_path_observed", "is_pos_ancestor_leaf",
    "is_positive_observed", "is_previous_max", "is_previous_successor_negative", "is_root",
    "is_successor_highest", "level_count", "max_expected_return", "max_immediate_successor", "max_successor",
    "max_uncertainty", "most_promising", "num_clicks_adaptive", "observed_height", "parent_observed",
    "parent_value", "positive_root_leaves_termination", "previous_observed_successor",
    "second_most_promising", "siblings_count", "single_path_completion", "soft_pruning", "soft_satisficing",
    "sq_successor_count", "successor_count", "successor_uncertainty", "trial_level_std", "uncertainty",
)  # fmt: skip
N_FEATURES = len(FEATURE_NAMES)

GATES = (
    "all_leaf_nodes_observed", "all_roots_observed", "are_max_paths_observed", "hs_0.0", "hs_8.0", "hs_16.0",
    "hs_24.0", "hs_32.0", "hs_40.0", "hs_48.0", "is_positive_observed", "is_previous_max",
    "positive_root_leaves_termination", "single_path_completion",
)  # fmt: skip
"""These are -1 for a click, and 0 for stopping if their condition holds."""

INERT = ("constant", "is_max_path_observed", "max_expected_return", "num_clicks_adaptive")
"""The same for every action, so they never affect a choice."""

STOPPING = (*GATES, "termination_constant", "soft_satisficing")
"""The same for every click, so they only affect whether to stop."""

CLICKING = tuple(name for name in FEATURE_NAMES if name not in INERT + STOPPING)
"""Those that tell one click from another."""

NOT_IN_STRATEGIES = ("branch_count", "click_count", "level_count", "constant", "num_clicks_adaptive")
STRATEGY_FEATURES = tuple(name for name in FEATURE_NAMES if name not in NOT_IN_STRATEGIES)


def columns(names: Iterable[str]) -> Integers:
    return np.array([FEATURE_NAMES.index(name) for name in names], dtype=np.int64)
