"""The export's time and memory beside the first release's, and how soon the dashboard opens.

The two take turns, since a machine's speed may change within a minute.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import httpx
import psutil

from benchmarks.support.experimenter import fetch, signed_in
from benchmarks.support.released import CURRENT, Code, released
from benchmarks.support.site import available, new_site, parser_with_databases

EXPORT = "/api/studies/scarcity/export.zip?include_simulated=1"
PAGES = {"watch": "/admin/studies/scarcity/", "participants": "/admin/studies/scarcity/participants"}


class Exporter:
    def __init__(self, name: str, browser: httpx.Client, worker: psutil.Process) -> None:
        self.name, self._browser, self._worker = name, browser, worker
        self.seconds: list[float] = []
        self._memory, self._size_bytes = [worker.memory_info().rss], 0

    def export(self) -> None:
        seconds, self._size_bytes = fetch(self._browser, EXPORT, self._note_memory)
        self.seconds.append(seconds)

    def _note_memory(self) -> bool:
        self._memory.append(self._worker.memory_info().rss)
        return True

    def report(self) -> None:
        first_mb, most_mb = self._memory[0] / 1e6, max(self._memory) / 1e6
        print(
            f"  {self.name}: export {median(self.seconds):.1f} s, {self._size_bytes / 1e6:.0f} MB;"
            f" the worker grows by {most_mb - first_mb:.1f} MB from {first_mb:.0f} MB"
        )
        for name, path in PAGES.items():
            first, *later = (fetch(self._browser, path)[0] for _ in range(4))
            print(f"    dashboard, {name}: {first:.2f} s at first, then {median(later):.2f} s", flush=True)


@contextmanager
def exporter(database: str, code: Code, size: int) -> Iterator[Exporter]:
    with new_site(database, code) as site:
        events, link = site.populate("scarcity", size, "simulated"), site.sign_in_link()
        print(f"{database}, {code.name}, {size:,} runs, {events:,} events", flush=True)
        with site.serve("scarcity", workers=1) as server, signed_in(server, link) as browser:
            yield Exporter(code.name, browser, *psutil.Process(server.process.pid).children())


def main() -> None:
    parser = parser_with_databases(__doc__)
    parser.add_argument("--participants", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    with released() as old:
        for database in available(options.databases):
            for size in options.participants:
                with exporter(database, old, size) as before, exporter(database, CURRENT, size) as now:
                    for one in (before, now) * options.turns:
                        one.export()
                    before.report()
                    now.report()
                ratios = sorted(a / b for a, b in zip(before.seconds, now.seconds, strict=True))
                span = f"{ratios[0]:.1f} to {ratios[-1]:.1f}"
                print(f"{database}, {size:,} runs: {median(ratios):.1f} times as fast ({span})\n", flush=True)


if __name__ == "__main__":
    main()
