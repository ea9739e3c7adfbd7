"""A simulated participant's habits: how fast, how careful, and how they plan."""

from collections.abc import Callable
from random import Random

from app.simulation.learner import Learner
from app.task.strategy import Strategy

MakeStrategy = Callable[[Random], Strategy]


class Person:
    """One simulated participant's traits and random numbers."""

    def __init__(self, rng: Random, make_strategy: MakeStrategy = Learner, dropout: float = 0) -> None:
        self.rng = rng
        self.dropout = dropout
        """The chance that they do not come back after an interval."""
        self.strategy = make_strategy(rng)
        """For scored trials. It hears nothing of practice."""
        self.slowness = rng.lognormvariate(0, 0.2)
        self.error_rate = rng.uniform(0.01, 0.05)
        self.interference_ms = max(20, rng.gauss(110, 40))
        self.fails_first_quiz = rng.random() < 0.25
        self.window = rng.choice([(1366, 768), (1440, 900), (1536, 864), (1920, 1080)])

    def takes_ms(self, typical_ms: float) -> float:
        return typical_ms * self.slowness * self.rng.lognormvariate(0, 0.3)
