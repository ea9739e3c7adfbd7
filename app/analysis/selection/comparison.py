"""Compare the models of a table of fits, and write what comes of it."""

import json
from pathlib import Path

from app.analysis.fitting.folder import FitFolder
from app.analysis.fitting.method import seed_for
from app.analysis.fitting.run import Stage, unwatched
from app.analysis.selection.curves import simulate_curves
from app.analysis.selection.fits import read_fits, read_inputs
from app.analysis.selection.gibbs import select
from app.analysis.selection.partitions import PARTITIONS, families_of
from app.analysis.selection.report import Comparison, write_report


def compare(
    path: Path, out: Path, bootstraps: int, seed: int = 0, stage: Stage = unwatched
) -> tuple[Comparison, list[str]]:
    """The comparison, and the caveats that go with it."""
    conditions = read_fits(path)
    folder, curves, caveats = FitFolder(path if path.is_dir() else path.parent), None, []
    # This goes first, since it is what finds a fault in the folder.
    if folder.has_inputs and path in (folder.path, folder.fits_file):
        inputs = read_inputs(folder, conditions)
        curves, caveats = simulate_curves(conditions, inputs, seed, stage), inputs.caveats

    out.mkdir(parents=True, exist_ok=True)
    advance = stage("Comparing", len(conditions) * len(PARTITIONS))
    comparison: Comparison = {condition: {} for condition in conditions}
    for condition, fits in conditions.items():
        for partition in PARTITIONS:
            families = families_of(fits.models, partition, fits.always_feedback)
            comparison[condition][partition] = select(fits, families, bootstraps, seed_for(seed, partition))
            advance(1)
    (out / "comparison.json").write_text(json.dumps(comparison, indent=2), encoding="utf-8")
    write_report(out, conditions, comparison, bootstraps, curves, caveats)
    return comparison, caveats
