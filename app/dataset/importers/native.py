"""Our own datasets, as exported or after a trip through a spreadsheet."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
from pydantic import ValidationError

from app.dataset.cells import unguard_text
from app.dataset.columns import CONDITION, FACTOR, TABLES, Column
from app.dataset.importers.extra_columns import added_columns
from app.dataset.importers.trial_checks import check_trials
from app.dataset.manifest import FORMAT_VERSION, Manifest
from app.dataset.notes import caution, record_note
from app.dataset.reading.batches import Batch, Cells, read_batches
from app.dataset.reading.files import File, Source
from app.dataset.reading.table import Table
from app.dataset.reading.values import one_spelling
from app.dataset.tables import DTYPES, Dataset, table_frame, with_columns
from app.errors import UserError
from app.task.environment import Environment

MANIFEST_NAME = "dataset.json"
REQUIRED_COLUMNS = {
    "participants": ("participant", "condition", "status"),
    "trials": ("participant", "condition", "practice", "trial", "click_cost", "rewards", "clicks"),
    "events": ("participant", "seq", "kind"),
    "stroop": ("participant", "congruency", "correct", "rt_ms"),
    "responses": ("participant", "question", "answer"),
}
_OPTIONAL_TABLES = ("events", "stroop", "responses")
_LOWER_CASE_COLUMNS = {
    column
    for columns in TABLES.values()
    for column in columns
    if column.name in ("status", "mode", "congruency", "kind", "delay_rule", "clickable")
}
_READERS = {
    "integer": Batch.integer,
    "number": Batch.number,
    "money": Batch.number,
    "boolean": Batch.boolean,
    "json": Batch.literal,
}

Repair = Callable[[Batch, dict[str, Cells]], None]


def read_dataset(source: Source, anchor: File) -> Dataset:
    """`anchor` is any file of the dataset."""
    manifest, environments = _read_manifest(_companion(source, anchor, MANIFEST_NAME))
    repairs: dict[str, Repair] = {
        "participants": lambda batch, cells: cells.update(excluded=batch.map(bool, cells["excluded"])),
        "trials": partial(check_trials, environments),
    }
    factors = {
        FACTOR.name + name for design in manifest.versions.values() for name in design.get("factors", ())
    }
    n_stored, frames = len(manifest.notes), {}
    for name in TABLES:
        if name in _OPTIONAL_TABLES and not source.beside(anchor, f"{name}.csv"):
            frames[name] = table_frame(name, {})
        else:
            table = Table(_companion(source, anchor, f"{name}.csv"), REQUIRED_COLUMNS[name])
            frames[name] = _read_table(table, TABLES[name], repairs.get(name), manifest.notes)
            if name == "participants":
                frames[name] = with_columns(frames[name], added_columns(table, manifest.notes, factors))
    step_columns = _step_columns(source, anchor)
    steps = {
        kind: _read_table(
            Table(_companion(source, anchor, f"step-{kind}.csv"), ["participant"]),
            columns,
            None,
            manifest.notes,
        )
        for kind, columns in step_columns.items()
    }
    _check_across_tables(frames["participants"], frames["trials"], manifest.notes)
    _agree_on_conditions(frames["participants"], frames["trials"], manifest)
    _respell_steps(frames["trials"], manifest)
    # A dataset that was read and written again holds these notes already.
    manifest.notes[n_stored:] = [
        note for note in manifest.notes[n_stored:] if note not in manifest.notes[:n_stored]
    ]
    return Dataset(manifest, **frames, steps=steps, step_columns=step_columns)


def _companion(source: Source, anchor: File, name: str) -> File:
    if file := source.beside(anchor, name):
        return file
    raise UserError(f"{anchor} is part of a dataset, but {name} is not beside it.")


def _step_columns(source: Source, anchor: File) -> dict[str, list[Column]]:
    """Of the plug-ins' tables that are there. The codebook has their types, so no plug-in is needed."""
    found: dict[str, list[Column]] = {}
    codebook = source.beside(anchor, "codebook.csv")
    if codebook and any(file.path.name.lower().startswith("step-") for file in source.neighbours):
        for row in Table(codebook, ["table", "column", "type"]):
            table, name, type, unit, meaning = (
                unguard_text(row.text(cell) or "")
                for cell in ("table", "column", "type", "unit", "description")
            )
            if table.startswith("step-") and "/" not in table and source.beside(anchor, f"{table}.csv"):
                column = Column(name, type if type in DTYPES else "text", unit, meaning)
                found.setdefault(table.removeprefix("step-"), []).append(column)
    return found


def _read_manifest(file: File) -> tuple[Manifest, dict[str, Environment]]:
    document = file.json()
    version = document.get("format_version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise UserError(f"{file} has format version {version}, which needs a newer mouselab-server.")
    try:
        manifest = Manifest.model_validate(document)
        environments = {name: Environment.from_json(found) for name, found in manifest.environments.items()}
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"{file}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from error
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{file}: an environment cannot be read ({error}).") from error
    return manifest, environments


def _read_table(
    table: Table, columns: Sequence[Column], repair: Repair | None, notes: list[str]
) -> pd.DataFrame:
    def read(batch: Batch) -> list[Any]:
        cells = {column.name: _read_column(batch, column, notes) for column in columns}
        batch.required("participant", cells.get("participant") or batch.text("participant"))
        if repair:
            repair(batch, cells)
        return [_array(cells[column.name], DTYPES[column.type]) for column in columns]

    batches = list(read_batches(table, read)) or [[pd.array([], DTYPES[column.type]) for column in columns]]
    # Each column's parts go as soon as they are joined, so that the table is never held twice.
    joined = {column.name: _joined([parts.pop(0) for parts in batches]) for column in columns}
    return pd.DataFrame(joined, copy=False)


def _joined(parts: Sequence[Any]) -> pd.Series:
    # Despite its name, this is pandas' documented way to join arrays. `concat` needs a Series for each.
    whole = parts[0]._concat_same_type(parts)
    return pd.Series(whole, dtype=whole.dtype, copy=False)


def _read_column(batch: Batch, column: Column, notes: list[str]) -> Cells:
    name = column.name

    def note_dates() -> None:
        # No statistic uses a date, so one that a spreadsheet has respelt is not worth a refusal.
        note = f"{batch.table.file}: dates in {name} that are not like 2024-01-31T09:30:00Z were left empty."
        if note not in notes:
            notes.append(note)

    if name not in batch.table:
        return batch.same(None)
    if column.type == "time":
        return batch.time(name, note_dates)
    if column.type != "text":
        return _READERS[column.type](batch, name)
    texts, codes = batch.label(name) if column in (CONDITION, *_LOWER_CASE_COLUMNS) else batch.text(name)
    if column in _LOWER_CASE_COLUMNS:
        return Cells([text and text.lower().rstrip(".") for text in texts], codes)
    return Cells([text and unguard_text(text) for text in texts], codes)


def _array(cells: Cells, dtype: str) -> Any:
    if dtype == "object":
        return pd.arrays.NumpyExtensionArray(cells.objects())
    return pd.array(cells.values, dtype, copy=False).take(cells.codes)


def _agree_on_conditions(participants: pd.DataFrame, trials: pd.DataFrame, manifest: Manifest) -> None:
    """A name that was retyped gets its spelling back. A study's own `Hi` and `hi` stay two conditions."""
    both = pd.concat([frame[["participant", "condition"]] for frame in (participants, trials)]).dropna()
    played = both[both.participant.isin(trials.participant.unique())].drop_duplicates()
    designed = [name for design in manifest.versions.values() for name in design.get("conditions", ())]
    genuine = set(designed or played.drop_duplicates("participant", keep=False).condition)
    spellings = one_spelling(both.condition.tolist(), genuine)
    for frame in (participants, trials):
        frame["condition"] = frame.condition.map(spellings).astype("str")
    if not designed and len(set(one_spelling(genuine).values())) < len(genuine):
        remark = f"Conditions that are spelt almost alike are kept apart: {', '.join(sorted(genuine))}."
        manifest.notes.append(caution(remark))
    pairs = trials[["participant", "condition"]].dropna().drop_duplicates()
    listed = dict(zip(participants.participant, participants.condition.fillna("none"), strict=True))
    for id, condition in pairs.itertuples(index=False):
        if listed.get(id, condition) != condition:
            raise UserError(
                f"{id} has the condition {listed[id]} in participants.csv, but {condition} in trials.csv."
            )


def _respell_steps(trials: pd.DataFrame, manifest: Manifest) -> None:
    """An analysis may choose trials by their step's name."""
    designed = {name for design in manifest.versions.values() for name in design.get("steps", ())}
    trials["step"] = trials.step.map(one_spelling(trials.step.dropna().tolist(), designed)).astype("str")


def _check_across_tables(participants: pd.DataFrame, trials: pd.DataFrame, notes: list[str]) -> None:
    for id in participants.participant[participants.participant.duplicated()]:
        raise UserError(f"participants.csv has more than one row for {id}.")
    scored = trials.loc[~trials.practice, ["participant", "trial"]]
    for row in scored[scored.duplicated()].itertuples():
        raise UserError(f"trials.csv has more than one row for trial {row.trial} of {row.participant}.")
    if strangers := sorted(set(trials.participant.unique()) - set(participants.participant)):
        remark = f"{len(strangers):,} of those with trials are not in participants.csv, and are not analysed."
        notes.append(caution(record_note(remark, *strangers)))
