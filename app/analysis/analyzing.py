"""`analyze`: from a dataset to trials.csv, results.json and the report."""

import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from app.analysis.dataset import Dataset, rows_of
from app.analysis.format.cells import csv_chunks
from app.analysis.format.columns import TRIALS
from app.analysis.report.study import write_report
from app.analysis.statistics.measures import MEASURES, measure_trials
from app.analysis.statistics.sample import LEFT_OUT_COLUMNS
from app.analysis.statistics.study import check_phases, study_statistics
from app.errors import UserError


def analyze(
    data: Dataset,
    folder: Path,
    phases: Mapping[str, int] | None = None,
    announce: Callable[[str], None] = lambda stage: None,
) -> dict[str, Any]:
    """Write everything into `folder`, and return what results.json holds."""
    check_phases(data, phases or {})
    if (folder / "dataset.json").exists() or (
        (folder / "trials.csv").exists() and not (folder / "results.json").exists()
    ):
        raise UserError(f"{folder} holds data whose trials.csv would be overwritten. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)

    announce("Measuring each trial")
    trials, remarks = measure_trials(data)
    announce("Fitting the statistics")
    findings = study_statistics(data, trials, phases or {}, remarks)
    results: dict[str, Any] = _as_json(findings.results)

    announce("Writing the report")
    (folder / "results.json").write_text(json.dumps(results, indent=2, ensure_ascii=False), encoding="utf-8")
    tables = {
        "trials.csv": csv_chunks((*TRIALS, *MEASURES), rows_of(trials)),
        "left-out.csv": csv_chunks(LEFT_OUT_COLUMNS, results["left_out"]),
    }
    for name, chunks in tables.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            file.writelines(chunks)
    write_report(findings, folder)
    return results


def _as_json(value: Any) -> Any:
    """With plain numbers, and null for what could not be estimated."""
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
