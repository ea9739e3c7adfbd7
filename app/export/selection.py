"""Which runs an export covers, and reading their rows one run at a time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from threading import Lock
from typing import Any, Literal

from pydantic_core import from_json
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    RowMapping,
    func,
    select,
)

from app.dataset.cells import Block, JsonTexts, rows_in
from app.runs.catalog import study_at
from app.runs.state import RunState
from app.storage.by_column import read_lists
from app.storage.database import Base
from app.storage.priority import give_way
from app.storage.runs import Mode, RepeatEntry, Run, participant_id
from app.storage.studies import StudyVersion
from app.studies.study import Study

Format = Literal["dataset", "mcl-toolbox"]

_RUNS_PER_QUERY = 200
_RUNS_A_READ = 10


@dataclass(frozen=True)
class Options:
    format: Format = "dataset"
    include_simulated: bool = False
    include_previews: bool = False
    anonymous: bool = False

    @property
    def modes(self) -> list[Mode]:
        wanted: dict[Mode, bool] = {
            "live": True,
            "simulated": self.include_simulated,
            "preview": self.include_previews,
        }
        return [mode for mode, included in wanted.items() if included]

    def __str__(self) -> str:
        return ", ".join(
            [self.format, *(name.replace("_", " ") for name, on in vars(self).items() if on is True)]
        )


@dataclass(frozen=True)
class ExportedRun:
    row: RowMapping
    state: RunState
    version: int
    study: Study

    @property
    def participant(self) -> str:
        return participant_id(self.row["id"])


class Selection:
    def __init__(self, connection: Connection, study_id: int, options: Options) -> None:
        self.connection = connection
        self._reading = Lock()
        self.options = options
        self._chosen = (Run.study_id == study_id, Run.mode.in_(options.modes))
        versions = select(StudyVersion.id, StudyVersion.number).filter_by(study_id=study_id)
        self._numbers = dict(connection.execute(versions.order_by(StudyVersion.number)).all())
        self.versions = {number: study_at(id_, connection) for id_, number in self._numbers.items()}
        """Every version of the study, by number."""
        self.median_reveal_ms: dict[int, float | None] = {}
        """By id, for the runs whose logs have been read."""

    def count(self) -> int:
        return self.connection.execute(select(func.count()).where(*self._chosen)).scalar_one()

    def runs(self) -> Iterator[ExportedRun]:
        repeats = select(func.count()).where(RepeatEntry.run_id == Run.id).scalar_subquery()
        query = select(Run, repeats.label("n_repeat_entries")).where(*self._chosen).order_by(Run.id)
        last_id = 0
        while True:
            with self._reading:
                found = self.connection.execute(query.where(Run.id > last_id).limit(_RUNS_PER_QUERY))
                if not (rows := found.mappings().all()):
                    return
            for row in rows:
                give_way()
                number = self._numbers[row["version_id"]]
                yield ExportedRun(
                    row, RunState.model_validate_json(row["state"]), number, self.versions[number]
                )
            last_id = rows[-1]["id"]

    def block(self, model: type[Base], run: ExportedRun, *only: str) -> Block:
        """One run's rows of a table, in the order in which they came about. `only` names columns."""
        columns = _columns(model, only)
        return _decoded(columns, self._read(columns, [run]))

    def blocks(self, model: type[Base]) -> Iterator[tuple[ExportedRun, Block]]:
        """Every run with its block. The database reads the next few while the caller works on these."""
        columns, runs = list(Base.metadata.tables[model.__tablename__].c), self.runs()
        with ThreadPoolExecutor(1) as reader:
            groups = iter(lambda: list(islice(runs, _RUNS_A_READ)), [])
            reads = ((some, reader.submit(self._read, columns, some)) for some in groups)
            ahead = next(reads, None)
            while ahead:
                (some, lists), ahead = ahead, next(reads, None)
                together = _decoded(columns, lists.result())
                ids = together.pop("run_id")
                for run in some:
                    give_way()
                    own = slice(bisect_left(ids, run.row["id"]), bisect_right(ids, run.row["id"]))
                    yield run, {name: type(values)(values[own]) for name, values in together.items()}

    def rows(self, model: type[Base], run: ExportedRun) -> Iterator[dict[str, Any]]:
        return rows_in(self.block(model, run))

    def _read(self, columns: list[Column[Any]], runs: list[ExportedRun]) -> list[str | None]:
        with self._reading:
            return read_lists(self.connection, columns, [run.row["id"] for run in runs])


def _columns(model: type[Base], only: Sequence[str] = ()) -> list[Column[Any]]:
    table = Base.metadata.tables[model.__tablename__]
    return [table.c[name] for name in only] or [column for column in table.c if column.name != "run_id"]


def _decoded(columns: list[Column[Any]], lists: list[str | None]) -> Block:
    return {column.name: _values(column, text) for column, text in zip(columns, lists, strict=True)}


def _values(column: Column[Any], text: str | None) -> list[Any]:
    give_way()
    if isinstance(column.type, JSON):
        texts = JsonTexts(() if text is None else text.split("\n"))
        # A restored backup's rows were spelt by Python's own module, which adds spaces and escapes.
        return JsonTexts.of(texts.parsed()) if '": ' in (text or "") else texts
    values: list[Any] = from_json(text or "[]")
    if isinstance(column.type, Boolean):
        return [None if value is None else bool(value) for value in values]
    return values
