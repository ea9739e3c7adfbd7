"""A study's data in memory: five tables, and each participant's scored trials as plain records."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from app.dataset.cells import Block, codebook_chunks, csv_blocks, rows_in
from app.dataset.columns import TABLES, Column, ColumnType
from app.dataset.manifest import Manifest
from app.dataset.notes import cautions_in
from app.errors import UserError
from app.task.environment import Environment
from app.task.rules import RULES, Rules
from app.task.trial import Trial

DTYPES: dict[ColumnType, str] = {
    "text": "str",
    "integer": "Int64",
    "number": "float64",
    "money": "float64",
    "boolean": "boolean",
    "json": "object",
    "time": "datetime64[ms, UTC]",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialRecord(Rules):
    """A trial's row: its rules, and what happened. An import may lack `path`, `score` or a reward (NaN)."""

    environment: Environment
    rewards: tuple[float, ...]
    clicks: tuple[int, ...] = ()
    moves_before_click: tuple[int, ...] = ()
    path: tuple[int, ...] = ()
    out_of_time: bool = False
    feedback_shown: bool = True
    score: float = math.nan
    fees: float = 0
    delay_rule: str | None = None
    seconds_per_point: float = 0
    delays: tuple[float, ...] = ()
    losses: tuple[float, ...] = ()

    @property
    def rules(self) -> Rules:
        return Rules(**{name: getattr(self, name) for name in RULES})

    @property
    def trial(self) -> Trial:
        return Trial.from_row(
            self.environment, {name: getattr(self, name) for name in self.__dataclass_fields__}
        )


@dataclass(frozen=True, slots=True)
class Participant:
    """One person's scored trials, in order."""

    id: str
    condition: str
    trials: tuple[TrialRecord, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A study's tables, as pandas data frames, with its environments and design."""

    manifest: Manifest
    participants: pd.DataFrame
    trials: pd.DataFrame
    events: pd.DataFrame
    stroop: pd.DataFrame
    responses: pd.DataFrame
    steps: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """The tables of plug-ins' steps, by the kind of step."""
    step_columns: Mapping[str, Sequence[Column]] = field(default_factory=dict)
    """Their columns, as the codebook describes them."""

    def __repr__(self) -> str:
        sizes = f"{len(self.participants)} participants, {len(self.trials)} trials"
        return f"<Dataset {self.manifest.study!r}: {sizes}>"

    @cached_property
    def environments(self) -> dict[str, Environment]:
        return {name: Environment.from_json(found) for name, found in self.manifest.environments.items()}

    @property
    def notes(self) -> list[str]:
        """What an importer inferred, and any record that it could not read."""
        return self.manifest.notes

    @property
    def cautions(self) -> list[str]:
        """The notes about guesses that change the numbers, without files or ids, for a report's reader."""
        return cautions_in(self.notes)

    def included(self) -> list[str]:
        """The finishers who are not excluded."""
        people = self.participants
        return list(people.participant[(people.status == "complete") & ~people.excluded])

    def participant(self, id: str) -> Participant:
        id = str(id)
        if id not in self._conditions:
            raise UserError(f"The data has no participant {id!r}.")
        return Participant(id, self._conditions[id], tuple(self.records(self._scored_trials(id))))

    def trial_numbers(self, id: str) -> list[int]:
        """Those of `participant(id).trials`. They have gaps where rows were taken out of the table."""
        return list(map(int, self._scored_trials(id).trial))

    def records(self, trials: pd.DataFrame) -> Iterator[TrialRecord]:
        """A record for each row of a selection from `self.trials`."""
        fields = TrialRecord.__dataclass_fields__
        columns = {
            name: _record_cells(trials[name], fields[name].default) for name in fields if name in trials
        }
        columns["environment"] = [self.environments[name] for name in columns["environment"]]
        columns["rewards"] = [
            tuple(math.nan if value is None else value for value in rewards) if None in rewards else rewards
            for rewards in columns["rewards"]
        ]
        for cells in zip(*columns.values(), strict=True):
            yield TrialRecord(**dict(zip(columns, cells, strict=True)))

    def write(self, folder: str | Path) -> None:
        """Save as a dataset, which `load` reads back."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        tables = {**TABLES, "participants": (*TABLES["participants"], *self._extra_columns())}
        files = {
            name: csv_blocks(columns, blocks_of(getattr(self, name))) for name, columns in tables.items()
        }
        described: dict[str, Sequence[Column]] = dict(TABLES)
        for kind, columns in self.step_columns.items():
            described[f"step-{kind}"] = columns
            files[f"step-{kind}"] = csv_blocks(columns, blocks_of(self.steps[kind]))
        for name, chunks in {**files, "codebook": codebook_chunks(described)}.items():
            with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                file.writelines(chunks)
        (folder / "dataset.json").write_text(self.manifest.model_dump_json(indent=2), encoding="utf-8")

    def _extra_columns(self) -> Iterator[Column]:
        ours = {column.name for column in TABLES["participants"]}
        for name, cells in self.participants.items():
            if name not in ours:
                yield Column(name, "number" if cells.dtype.kind in "fiu" else "text", "", "")

    def _scored_trials(self, id: str) -> pd.DataFrame:
        trials = self.trials.iloc[self._trial_rows.get(id, [])]
        return trials[~trials.practice].sort_values("trial")

    @cached_property
    def _conditions(self) -> dict[str, str]:
        return dict(zip(self.participants.participant, self.participants.condition.fillna(""), strict=True))

    @cached_property
    def _trial_rows(self) -> dict[str, Any]:
        return dict(self.trials.groupby("participant").indices)


def _record_cells(column: pd.Series, default: Any) -> list[Any]:
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [default if empty else tuple(cell) if type(cell) is list else cell for cell, empty in cells]


def table_frame(table: str, cells: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """One of the five tables from its cells by column. A column that is not given is empty."""
    size = len(cells.get("participant", ()))
    series = {
        column.name: _series(cells.get(column.name), size, DTYPES[column.type]) for column in TABLES[table]
    }
    return pd.DataFrame(series, copy=False)


def _series(cells: Sequence[Any] | None, size: int, dtype: str) -> pd.Series:
    if cells is None:
        return pd.Series(pd.array([None], dtype).repeat(size), dtype=dtype, copy=False)
    # pandas is slow to find the type of a list's cells, and NumPy need not.
    plain = (
        np.array(cells, float)
        if dtype in ("Int64", "float64", "boolean")
        else np.fromiter(cells, object, size)
    )
    return pd.Series(plain, dtype=dtype, copy=False)


def with_columns(frame: pd.DataFrame, extra: Mapping[str, Sequence[float | str | None]]) -> pd.DataFrame:
    """With further columns, each of numbers or of text."""
    columns = {
        name: pd.Series(cells, frame.index, "str" if any(isinstance(c, str) for c in cells) else "float64")
        for name, cells in extra.items()
    }
    return frame.join(pd.DataFrame(columns, frame.index))


def blocks_of(frame: pd.DataFrame) -> Iterator[Block]:
    """A table's columns as plain values, some rows at a time, with None for an empty cell."""
    for start in range(0, len(frame), 10_000):
        part = frame.iloc[start : start + 10_000]
        yield dict(zip(frame.columns, part.to_numpy(object, na_value=None).T.tolist(), strict=True))


def rows_of(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    return chain.from_iterable(map(rows_in, blocks_of(frame)))
