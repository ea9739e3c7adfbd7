"""What is known above, below and beside each node, gathered in one pass down the tree and one back up."""

from typing import Any

import numpy as np

from app.analysis.compiled import Floats, compiled_helper

Records = np.ndarray[Any, np.dtype[Any]]

TIE = 1e-9
"""Path sums this close are equal."""

NODE = np.dtype(
    [(name, np.int64) for name in ("parent", "depth", "children", "depth_first")]
    + [("mean", np.float64), ("sd", np.float64)]
)
"""A node of the environment. `depth_first` of record i is the i-th node in that order."""

SURVEY = np.dtype(
    [
        (name, np.float64)
        for name in (
            "revealed", "expected", "above_last",
            # From the start down to the node, itself included.
            "line_sum", "line_max", "line_min", "line_revealed", "line_clicks", "line_variance",
            # The extreme of those over the paths through the node.
            "best_sum", "best_max", "worst_min", "fewest_revealed", "most_clicks", "most_variance",
            "runner_up",
            # Below the node.
            "revealed_children", "max_child", "revealed_below", "max_below", "hidden_sd_below", "height",
            "hidden_leaves",
        )
    ]
)  # fmt: skip


@compiled_helper
def or_zero(extreme: float) -> float:
    """The largest or smallest of no values is 0."""
    return extreme if abs(extreme) < np.inf else 0.0


@compiled_helper
def survey_downwards(nodes: Records, click_counts: Floats, survey: Records) -> None:
    start = survey[0]
    start.line_max, start.line_min = -np.inf, np.inf
    for place in range(len(nodes)):
        node = nodes[place].depth_first
        here, above = survey[node], survey[nodes[node].parent]
        here.line_sum = above.line_sum + here.expected
        here.line_max = max(above.line_max, here.expected) if here.revealed else above.line_max
        here.line_min = min(above.line_min, here.expected) if here.revealed else above.line_min
        here.line_revealed = above.line_revealed + here.revealed
        here.line_clicks = above.line_clicks + click_counts[node]
        here.line_variance = above.line_variance + (1 - here.revealed) * nodes[node].sd * nodes[node].sd

        here.best_sum = here.best_max = here.max_child = here.max_below = -np.inf
        here.worst_min = here.fewest_revealed = np.inf
        here.most_clicks = here.most_variance = here.runner_up = here.hidden_leaves = 0.0
        here.revealed_children = here.revealed_below = here.hidden_sd_below = here.height = 0.0


@compiled_helper
def best_two_sums(nodes: Records, survey: Records) -> tuple[float, float]:
    """The largest expected path sum, and the next distinct one."""
    best = second = -np.inf
    for node in range(len(nodes)):
        if not nodes[node].children:
            total = survey[node].line_sum
            if abs(total - best) > TIE:
                second = max(second, min(best, total))
            best = max(best, total)
    return best, second


@compiled_helper
def survey_upwards(nodes: Records, survey: Records) -> None:
    _, second_sum = best_two_sums(nodes, survey)
    for place in range(len(nodes) - 1, 0, -1):
        node = nodes[place].depth_first
        here, above = survey[node], survey[nodes[node].parent]
        if not nodes[node].children:
            here.best_sum = here.line_sum
            here.best_max = or_zero(here.line_max)
            here.worst_min = here.line_min
            here.fewest_revealed = here.line_revealed
            here.most_clicks = here.line_clicks
            here.most_variance = here.line_variance
            here.runner_up = abs(here.line_sum - second_sum) <= TIE
            here.hidden_leaves = 1 - here.revealed

        above.best_sum = max(above.best_sum, here.best_sum)
        above.best_max = max(above.best_max, here.best_max)
        above.worst_min = min(above.worst_min, here.worst_min)
        above.fewest_revealed = min(above.fewest_revealed, here.fewest_revealed)
        above.most_clicks = max(above.most_clicks, here.most_clicks)
        above.most_variance = max(above.most_variance, here.most_variance)
        above.runner_up = max(above.runner_up, here.runner_up)
        above.hidden_leaves += here.hidden_leaves
        above.revealed_below += here.revealed_below + here.revealed
        above.max_below = max(above.max_below, here.max_below)
        above.hidden_sd_below += here.hidden_sd_below + (1 - here.revealed) * nodes[node].sd
        if here.revealed:
            above.revealed_children += 1
            above.max_child = max(above.max_child, here.expected)
            above.max_below = max(above.max_below, here.expected)
            above.height = max(above.height, here.height + 1)
