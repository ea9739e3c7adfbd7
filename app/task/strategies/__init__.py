"""The library of named, scripted strategies. All of them move along a best expected path."""

from collections.abc import Callable
from dataclasses import dataclass

from app.task.environment import Environment
from app.task.solver import solver_obstacle
from app.task.strategies import searches, stopping
from app.task.strategies.players import Optimal, Searcher
from app.task.strategy import Strategy


@dataclass(frozen=True)
class ScriptedStrategy:
    name: str
    description: str
    make: Callable[[], Strategy]
    suits: Callable[[Environment], bool] = lambda environment: True


def _searcher(
    name: str, description: str, search: searches.Search, stops: stopping.StoppingRule = stopping.never
) -> ScriptedStrategy:
    return ScriptedStrategy(name, f"{description}.", lambda: Searcher(search, stops))


def _family(name: str, description: str, search: searches.Search) -> list[ScriptedStrategy]:
    """One search, with each of the three usual ways of stopping."""
    return [
        _searcher(f"{name}-{ending}", f"{description}, {until}", search, stops)
        for ending, until, stops in (
            ("exhaustive", "until none is left", stopping.never),
            ("satisficing", "until a path looks good enough", stopping.on_good_enough_path),
            ("until-maximum", "until the highest possible value turns up", stopping.on_maximum),
        )
    ]


_LIBRARY = [
    _searcher("no-planning", "Moves without a click", searches.nowhere),
    _searcher(
        "random-few", "Clicks a random quarter of the nodes", searches.anywhere, stopping.after_a_quarter
    ),
    *_family("random", "Clicks nodes at random", searches.anywhere),
    *_family("breadth-first", "Clicks the nearest nodes first", searches.breadth_first),
    *_family("depth-first", "Clicks the nodes of one branch after another, outwards", searches.depth_first),
    *_family("best-first", "Clicks the node that extends the best path so far", searches.best_first),
    *_family("final-outcomes", "Clicks only final nodes, branch by branch", searches.leaves_by_branch),
    _searcher("near-sighted", "Clicks every node one move ahead, and no other", searches.next_step),
    _searcher(
        "near-sighted-satisficing",
        "Clicks nodes one move ahead until one is above average",
        searches.next_step,
        stopping.on_good_value,
    ),
    _searcher(
        "all-but-final", "Clicks the nearest nodes first, but never a final one", searches.all_but_leaves
    ),
    _searcher(
        "near-then-final",
        "Clicks every node one move ahead, then the final nodes behind the best",
        searches.next_step_then_its_leaves,
    ),
    _searcher("one-path", "Clicks along one random path, and nothing else", searches.one_path),
    _searcher("final-outcomes-sampled", "Clicks one final node at each last fork", searches.one_leaf_a_fork),
    _searcher(
        "final-outcomes-then-ties",
        "Clicks every final node, then earlier ones while several paths look best",
        searches.leaves_then_ties,
    ),
    _searcher("backward-by-level", "Clicks every node, the furthest first", searches.deepest_first),
    _searcher("backward-by-branch", "Clicks one branch after another, inwards", searches.inwards_by_branch),
    _searcher(
        "backward-from-goal",
        "Clicks inwards along the path that looks best, until all of it is known",
        searches.best_path_inwards,
    ),
    ScriptedStrategy(
        "optimal",
        "Clicks and stops so as to earn the most, on average, after fees.",
        Optimal,
        lambda environment: solver_obstacle(environment) is None,
    ),
]

STRATEGIES: dict[str, ScriptedStrategy] = {strategy.name: strategy for strategy in _LIBRARY}
