"""`mouselab analyze` and `mouselab compare`, beside the first release.

Times are the CPU time of the whole command, once its compiled code is cached. Both read files that the
release wrote, so `compare` has only the paper's method to run.
"""

import csv
import json
import resource
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.support.released import CURRENT, Code, released
from benchmarks.support.studies import options, write_records

FITTED, COPIES = 4, 52
LIBRARIES = """
import gc
gc.disable()
import matplotlib.figure, numba, statsmodels.regression.mixed_linear_model
gc.freeze()
"""
# The release ran no analysis plan, and so drew no figures of its tests.
WITHOUT_TESTS = """
import gc, sys
gc.set_threshold(200_000)
from app.analysis.analyzing import Analysis
from app.cli import main
Analysis.test_results = {}
main(sys.argv[1:])
"""


def cpu_seconds(code: Code, *arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    code.python(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def race(old: Code, turns: int, command: str, source: Path, folder: Path) -> None:
    ways = {old.name: (old, "-m", "app"), command: (CURRENT, "-m", "app")}
    if command == "analyze":
        ways["without its tests"] = (CURRENT, "-c", WITHOUT_TESTS)
    runs = [
        [
            cpu_seconds(code, *how, command, source, "--out", folder / code.name)
            for code, *how in ways.values()
        ]
        for _ in range(turns)
    ]
    before, *others = map(min, zip(*runs, strict=True))
    for name, now in zip(list(ways)[1:], others, strict=True):
        print(f"{name}: {now:.1f} s; {old.name} {before:.1f} s; {before / now:.1f} x as fast", flush=True)


def largest_gap(codes: Sequence[Code], folder: Path, file: str, only: str = "") -> float:
    """Among the numbers that the release wrote."""

    def gaps(before: Any, now: Any, name: str) -> Iterator[float]:
        if isinstance(before, dict):
            yield from (gap for key in before for gap in gaps(before[key], now[key], key))
        elif isinstance(before, list):
            yield from (gap for pair in zip(before, now, strict=False) for gap in gaps(*pair, name))
        elif isinstance(before, int | float) and only in ("", name):
            yield abs(now - before)

    before, now = (json.loads((folder / code.name / file).read_text(encoding="utf-8")) for code in codes)
    return max(gaps(before, now, ""))


def multiply(fits: Path) -> None:
    """Fitting 208 people would take minutes, and comparing costs the same with copies of a few."""
    with (fits / "fits.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    with (fits / "fits.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [header, *([f"{id}-{n}", *rest] for n in range(COPIES) for id, *rest in rows)]
        )
    inputs = json.loads((fits / "inputs.json").read_text())
    people = inputs["participants"]
    inputs["participants"] = [one | {"id": f"{one['id']}-{n}"} for n in range(COPIES) for one in people]
    (fits / "inputs.json").write_text(json.dumps(inputs))


def main() -> None:
    parser = options(__doc__)
    parser.add_argument(
        "--fits", type=Path, help="a folder that the release's fit wrote, in place of made-up fits"
    )
    chosen = parser.parse_args()
    with released() as old, TemporaryDirectory() as name:
        folder, codes = Path(name), (old, CURRENT)
        CURRENT.python("-m", "compileall", "-q", CURRENT.folder / "app")
        few = write_records(folder / "few.zip", FITTED)
        old.python("-m", "app", "fit", few, "--out", folder / "fits", "--jobs", 1)
        for code in codes:  # This compiles.
            code.python("-m", "app", "analyze", few, "--out", folder / "first" / code.name)
            code.python("-m", "app", "compare", folder / "fits", "--out", folder / "first", "--bootstraps", 2)

        records = chosen.records or write_records(folder / "records.zip")
        old.python("-m", "app", "import", records, "--out", folder / "dataset")
        race(old, chosen.turns, "analyze", folder / "dataset", folder)
        gap = largest_gap(codes, folder, "results.json")
        print(f"  The numbers in results.json differ by at most {gap:.2g}.")
        importing = min(cpu_seconds(CURRENT, "-c", LIBRARIES) for _ in range(chosen.turns))
        print(f"  Importing the libraries alone takes {importing:.1f} s.", flush=True)

        multiply(folder / "fits")
        race(old, chosen.turns, "compare", chosen.fits or folder / "fits", folder)
        print(f"  The shares differ by at most {largest_gap(codes, folder, 'comparison.json', 'share'):.4f}.")


if __name__ == "__main__":
    main()
