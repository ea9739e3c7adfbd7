"""Many simulated participants: one after another in this process, or all at once against a server."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from random import Random
from urllib.parse import quote, urlencode

from flask import Flask

from app.runs.clock import system_clock
from app.runs.entry import simulation_marker
from app.simulation.bot import take_part
from app.simulation.learner import Learner
from app.simulation.pace import FastPace, HumanPace, Pace
from app.simulation.person import MakeStrategy, Person
from app.simulation.tab import Tab
from app.simulation.transport import InProcess, OverHttp, Retrying, Transport

MAX_AT_ONCE = 500
MIXED = "mixed"

_ARRIVALS_MS = 30 * 60_000


@dataclass(frozen=True)
class Cohort:
    """A number of simulated participants, who each play the study through."""

    study_name: str
    secret: str
    size: int
    seed: int = 0
    strategy_name: str = MIXED
    make_strategy: MakeStrategy = Learner
    dropout: float = 0

    def link(self, number: int | None = None) -> str:
        """The entry link of one new simulated run. With a number, its trials follow from the seed."""
        run_seed = None if number is None else f"{self.seed}/{number}"
        marker = simulation_marker(self.secret, self.study_name, self.strategy_name, run_seed)
        return f"/s/{quote(self.study_name, safe='')}?{urlencode({'simulated': marker})}"

    def person(self, number: int) -> Person:
        return Person(Random(f"{self.seed}/{number}"), self.make_strategy, self.dropout)

    def play(self, number: int, transport: Transport, pace: Pace) -> str:
        return take_part(Tab(transport, self.link(number), pace), self.person(number))

    def in_process(self, app: Flask, estimated_seconds: float, interval_hours: float = 0) -> Iterator[str]:
        """Each one's ending. The app's clock is set back meanwhile, so that the runs lie in the past."""
        pace, own_clock = FastPace(skips_waits=False), app.config["CLOCK"]
        first_arrival_ms = (
            system_clock() - _ARRIVALS_MS - round(3000 * estimated_seconds + 3_600_000 * interval_hours)
        )

        def play(number: int) -> str:
            pace.moment_ms = first_arrival_ms + _ARRIVALS_MS * number // self.size
            return self.play(number, Retrying(InProcess(app), patience_seconds=2), pace)

        app.config["CLOCK"] = pace.now_ms
        try:
            # In a thread, requests cannot share the caller's application context and database session.
            yield from self._in_threads(play, 1)
        finally:
            app.config["CLOCK"] = own_clock

    def against(self, base_url: str, human_pace: bool = False) -> Iterator[str]:
        """Each one's ending, as they finish."""

        def play(number: int) -> str:
            with OverHttp(base_url) as transport:
                return self.play(number, Retrying(transport), HumanPace() if human_pace else FastPace())

        return self._in_threads(play, min(self.size, MAX_AT_ONCE))

    def _in_threads(self, play: Callable[[int], str], threads: int) -> Iterator[str]:
        with ThreadPool(threads) as pool:
            yield from pool.imap_unordered(play, range(self.size))
