"""Launch day: how many can play at once, beside the first release, and what happens when more come.

The crowd is that of `mouselab capacity`. Here the study has thousands of finished runs too, the dashboard
stays open, and one export follows another. The two take turns, since a machine's speed varies.
"""

import argparse
import asyncio
import gc
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median, median_low

from app.server.running import raise_open_files_limit
from app.server.secret import secret_key
from app.simulation.crowd import STUDY, Crowd, Stage, most_at_once
from benchmarks.support.experimenter import fetch, signed_in
from benchmarks.support.processes import cpu_ms, cpu_ms_since, family
from benchmarks.support.released import CURRENT, released
from benchmarks.support.site import Site, available, new_site, parser_with_databases
from tests.support.server import ServerProcess

REFRESH_SECONDS = 10
STAGE_SECONDS = 10
BEFORE_THE_RUSH = 150
RUSH = 600


@contextmanager
def experimenter_at_work(server: ServerProcess, link: str) -> Iterator[None]:
    over = threading.Event()

    def watch() -> list[float]:
        took: list[float] = []
        while not over.wait(REFRESH_SECONDS if took else 0):
            took.append(fetch(browser, f"/admin/studies/{STUDY}/?mode=simulated")[0])
        return took

    def export() -> int:
        size, address = 0, f"/api/studies/{STUDY}/export.zip?include_simulated=1"
        while not over.is_set():
            size += fetch(browser, address, lambda: not over.is_set())[1]
        return size

    with signed_in(server, link) as browser, ThreadPoolExecutor() as threads:
        watching, exporting = threads.submit(watch), threads.submit(export)
        try:
            yield
        finally:
            over.set()
        took, size = watching.result(), exporting.result()
    print(f"  dashboard: median {median(took):.1f} s, worst {max(took):.1f} s; exported {size / 1e6:.0f} MB")


async def launch(site: Site, server: ServerProcess, secret: str, options: argparse.Namespace) -> int:
    def used() -> tuple[dict[int, float], float, float]:
        servers = cpu_ms(family(server.process.pid) + site.database_processes())
        return servers, time.process_time(), time.monotonic()

    stages: list[Stage] = []
    async with Crowd.gathering(server.port, secret) as crowd:
        servers, own, began = used()
        async for stage in crowd.grow(options.first, options.most, STAGE_SECONDS):
            seconds = time.monotonic() - began
            cores = cpu_ms_since(servers) / 1000 / seconds, (time.process_time() - own) / seconds
            print(f"{stage}; cores: server {cores[0]:.2f}, crowd {cores[1]:.2f}", flush=True)
            stages.append(stage)
            servers, own, began = used()
    return most_at_once(stages)


async def rush(server: ServerProcess, secret: str) -> None:
    async with Crowd.gathering(server.port, secret) as crowd:
        await crowd.stage(2 * STAGE_SECONDS, BEFORE_THE_RUSH)
        print(f"  {RUSH} newcomers within {STAGE_SECONDS} s, and the time after:")
        for _ in range(2):
            print(await crowd.stage(STAGE_SECONDS, BEFORE_THE_RUSH + RUSH), flush=True)


def measure(site: Site, options: argparse.Namespace) -> int:
    link = site.sign_in_link()
    with site.serve(STUDY, options.workers) as server, experimenter_at_work(server, link):
        return asyncio.run(launch(site, server, secret_key(site.folder), options))


def measure_rush(site: Site, options: argparse.Namespace) -> None:
    with site.serve(STUDY, options.workers) as server:
        asyncio.run(rush(server, secret_key(site.folder)))


def parser() -> argparse.ArgumentParser:
    parser = parser_with_databases(__doc__)
    parser.add_argument("--first", type=int, default=150, help="The size of the first crowd.")
    parser.add_argument("--most", type=int, default=5000)
    parser.add_argument("--finished", type=int, default=2000, help="Runs already in the database.")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--turns", type=int, default=3)
    return parser


def main() -> None:
    options = parser().parse_args()
    raise_open_files_limit()
    gc.freeze()
    with released() as old:
        for database in available(options.databases):
            with new_site(database, old) as before, new_site(database, CURRENT) as now:
                most: dict[str, list[int]] = {old.name: [], CURRENT.name: []}
                for site in (before, now):
                    # In the crowd's own mode, so that consent counts them and the dashboard shows them.
                    site.populate(STUDY, options.finished, "simulated")
                for site in (before, now) * options.turns:
                    print(f"{database}, {site.code.name}", flush=True)
                    most[site.code.name].append(measure(site, options))
                    site.remove_runs_after(options.finished)
                for site in (before, now):
                    print(f"{database}, {site.code.name}", flush=True)
                    measure_rush(site, options)
            then, today = (median_low(sizes) for sizes in most.values())
            ratio = f"{today / then:.2f} times" if then else "start with a smaller --first for"
            print(
                f"{database}: {today:,} at once, {ratio} the {then:,} of {old.name}. All: {most}\n",
                flush=True,
            )


if __name__ == "__main__":
    main()
