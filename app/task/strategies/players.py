"""The two kinds of scripted player."""

from dataclasses import dataclass
from functools import lru_cache
from random import Random
from threading import Lock

from app.task.solver import solve
from app.task.strategies.searches import Search
from app.task.strategies.stopping import StoppingRule
from app.task.strategy import Situation, Strategy
from app.task.tree import START

_solve_once = lru_cache(maxsize=4)(solve)
_solving = Lock()  # Simulated participants start together, and one solve serves them all.


@dataclass(frozen=True)
class Searcher(Strategy):
    search: Search
    stops: StoppingRule

    def choose_click(self, situation: Situation, rng: Random) -> int | None:
        nodes = () if self.stops(situation) else self.search(situation)
        return rng.choice(nodes) if nodes else None


class Optimal(Strategy):
    """Plans for the unscaled fee, and only before the first move."""

    def choose_click(self, situation: Situation, rng: Random) -> int | None:
        if situation.position != START:
            return None
        with _solving:
            solution = _solve_once(situation.environment, situation.unscaled_click_cost)
        best = solution.best_actions(situation.belief)
        return None if START in best else rng.choice(best)
