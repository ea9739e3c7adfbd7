"""Launch day: everyone arrives within a minute, loads the page, and acts every two seconds.

The dashboard stays open throughout. Once all have arrived, one export follows another.
"""

import argparse
import gc
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from random import Random
from statistics import median, quantiles

import httpx

from app.folders import STATIC
from app.simulation.cohort import Cohort
from app.simulation.pace import FastPace
from app.simulation.transport import NoReply, Reply, Retrying
from benchmarks.support.experimenter import fetch, signed_in
from benchmarks.support.population import populate
from benchmarks.support.processes import cpu_ms, cpu_ms_since, family
from benchmarks.support.site import Site, available, new_site, parser_with_databases
from benchmarks.support.wire import Wire
from tests.support.experimenter import link_for_owner

STUDY = "scarcity"
SECONDS_BETWEEN_ACTIONS = (1, 3)
REFRESH_SECONDS = 10
PAGE_FILES = [
    f"/static/{file.relative_to(STATIC)}"
    for folder in ("participant", "board")
    for file in (STATIC / folder).rglob("*.*")
]


class Unhurried(FastPace):
    """So slow by its own clock that a bot holds back no more than one Stroop answer."""

    def pass_ms(self, duration_ms: float) -> None:
        self.moment_ms += 20_000


class TimeUp(Exception):
    pass


@dataclass
class Launch:
    cohort: Cohort
    port: int
    began: float
    all_here: float
    ends: float
    # Lists, because threads may append to them at once.
    click_ms: list[float] = field(default_factory=list)
    other_ms: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def is_on(self) -> bool:
        return time.monotonic() < self.ends

    def take_part(self, number: int) -> None:
        rng = Random(number)
        _sleep_until(rng.uniform(self.began, self.all_here))
        with closing(Wire(self.port)) as wire, suppress(TimeUp):
            ask, due = Retrying(partial(self._timed, wire)), time.monotonic()

            def browser(path: str, body: bytes | None) -> Reply:
                nonlocal due
                if body:
                    due = max(due + rng.uniform(*SECONDS_BETWEEN_ACTIONS), time.monotonic())
                    _sleep_until(min(due, self.ends))
                reply = ask(path, body)
                if reply.location:
                    for part in (reply.location, *PAGE_FILES):
                        ask(part, None)
                return reply

            self.cohort.play(number, browser, Unhurried(batches=False))

    def watch(self, browser: httpx.Client) -> list[float]:
        took = []
        while self.is_on():
            took.append(fetch(browser, f"/admin/studies/{STUDY}/?mode=simulated")[0])
            _sleep_until(min(time.monotonic() + REFRESH_SECONDS, self.ends))
        return took

    def export(self, browser: httpx.Client) -> int:
        _sleep_until(self.all_here)
        size = 0
        while self.is_on():
            size += fetch(browser, f"/api/studies/{STUDY}/export.zip?include_simulated=1", self.is_on)[1]
        return size

    def _timed(self, wire: Wire, path: str, body: bytes | None) -> Reply:
        if not self.is_on():
            raise TimeUp
        started = time.perf_counter()
        try:
            reply = wire(path, body)
        except NoReply as error:
            self.errors.append(str(error))
            raise
        finally:
            is_click = body is not None and b'"kind": "click"' in body
            (self.click_ms if is_click else self.other_ms).append(1000 * (time.perf_counter() - started))
        if reply.status >= 400:
            self.errors.append(f"status {reply.status}")
        return reply


def _sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic()))


def _spread(times_ms: list[float]) -> str:
    if len(times_ms) < 2:
        return "too few to tell"
    p99 = quantiles(times_ms, n=100, method="inclusive")[-1]
    return (
        f"{len(times_ms):,}, median {median(times_ms):.1f} ms, p99 {p99:.0f} ms, worst {max(times_ms):.0f} ms"
    )


def measure(site: Site, size: int, options: argparse.Namespace) -> None:
    with site.app() as app:
        # In the crowd's own mode, so that consent counts them and the dashboard shows them.
        populate(app, STUDY, options.finished, "simulated")
        cohort, link = Cohort(STUDY, app.config["SECRET_KEY"], size), link_for_owner(app)
    gc.collect()
    gc.freeze()
    with (
        site.serve(STUDY, options.workers) as server,
        signed_in(server, link) as browser,
        ThreadPoolExecutor(size + 2) as threads,
    ):
        began = time.monotonic() + 1
        all_here = began + options.arrival_seconds
        launch = Launch(cohort, server.port, began, all_here, all_here + options.seconds)
        watching, exporting = threads.submit(launch.watch, browser), threads.submit(launch.export, browser)
        people = threads.map(launch.take_part, range(size))
        _sleep_until(all_here)
        server_before, own_before = (
            cpu_ms(family(server.process.pid) + site.database_processes()),
            time.process_time(),
        )
        _sleep_until(launch.ends)
        server_cores = cpu_ms_since(server_before) / 1000 / options.seconds
        own_cores = (time.process_time() - own_before) / options.seconds
        list(people)
        print(
            f"  errors: {dict(Counter(launch.errors)) or 'none'}",
            f"  clicks: {_spread(launch.click_ms)}",
            f"  other requests: {_spread(launch.other_ms)}",
            f"  dashboard: median {median(watching.result()):.1f} s",
            f"  exported: {exporting.result() / 1e6:.0f} MB",
            f"  cores in use: server and database {server_cores:.2f}, participants {own_cores:.2f}",
            sep="\n",
            flush=True,
        )


def main() -> None:
    parser = parser_with_databases(__doc__)
    parser.add_argument("--participants", type=int, nargs="+", default=[500])
    parser.add_argument("--finished", type=int, default=2000, help="Runs already in the database.")
    parser.add_argument("--arrival-seconds", type=float, default=60)
    parser.add_argument("--seconds", type=float, default=60, help="How long to go on once all have arrived.")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    # A participant whose reply has come must not wait long for another's thread.
    sys.setswitchinterval(0.0005)
    for database in available(options.databases):
        for size in options.participants:
            print(f"{database}, {size:,} participants", flush=True)
            with new_site(database) as site:
                measure(site, size, options)


if __name__ == "__main__":
    main()
