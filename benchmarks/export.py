"""The export's time and memory, and how soon the dashboard opens, as a study grows."""

from statistics import median

import psutil

from benchmarks.support.experimenter import fetch, signed_in
from benchmarks.support.population import populate
from benchmarks.support.site import available, new_site, parser_with_databases
from tests.support.experimenter import link_for_owner

PAGES = {"watch": "/admin/studies/scarcity/", "participants": "/admin/studies/scarcity/participants"}


def measure(database: str, size: int) -> None:
    with new_site(database) as site:
        with site.app() as app:
            events, link = populate(app, "scarcity", size), link_for_owner(app)
        with site.serve("scarcity", workers=1) as server, signed_in(server, link) as browser:
            [worker] = psutil.Process(server.process.pid).children()
            memory = [worker.memory_info().rss]

            def note_memory() -> bool:
                memory.append(worker.memory_info().rss)
                return True

            seconds, size_bytes = fetch(browser, "/api/studies/scarcity/export.zip", note_memory)
            print(
                f"{database}, {size:,} runs, {events:,} events: export {seconds:.1f} s,"
                f" {size_bytes / 1e6:.0f} MB;"
                f" the worker grows by {(max(memory) - memory[0]) / 1e6:.1f} MB from {memory[0] / 1e6:.0f} MB"
            )
            for name, path in PAGES.items():
                first, *later = (fetch(browser, path)[0] for _ in range(4))
                print(f"  dashboard, {name}: {first:.2f} s at first, then {median(later):.2f} s", flush=True)


def main() -> None:
    parser = parser_with_databases(__doc__)
    parser.add_argument("--participants", type=int, nargs="+", default=[200, 2000])
    options = parser.parse_args()
    for database in available(options.databases):
        for size in options.participants:
            measure(database, size)


if __name__ == "__main__":
    main()
