"""`mouselab-mdp.csv` and its relatives: one row a trial, with an optional participants.csv beside it."""

from collections.abc import Callable
from contextlib import suppress

from app.dataset.importers.blocks import put_in_order
from app.dataset.importers.conditions import ConditionColumns
from app.dataset.importers.extra_columns import describing_columns
from app.dataset.importers.plugin import (
    CLICK_FIELDS,
    REWARD_FIELDS,
    first,
    is_planning,
    read_place,
    read_settings,
    read_trial,
)
from app.dataset.importers.records import RecordedRun, RecordedTrial, Recording
from app.dataset.notes import caution, record_note
from app.dataset.reading.files import File, Source
from app.dataset.reading.table import Row, Table
from app.errors import UserError

ID_COLUMNS = ("pid", "wid", "participant", "participant_id", "worker_id", "subject", "subject_id")
TRIAL_COLUMNS = (ID_COLUMNS, REWARD_FIELDS, CLICK_FIELDS)
_DEMOGRAPHIC_COLUMNS = ("age", "gender")
_FINISHED_COLUMNS = ("completed", "complete", "finished")


def read_lab_csv(
    source: Source, file: File, condition_column: str | None, advance: Callable[[float], None]
) -> Recording:
    return read_trial_table(source, Table(file, TRIAL_COLUMNS), _read_row, condition_column, advance)


def _read_row(row: Row) -> RecordedTrial | None:
    is_other_screen = row.text("trial_type") and not is_planning(row.text)
    return None if is_other_screen else read_trial(row)


def read_trial_table(
    source: Source,
    table: Table,
    read: Callable[[Row], RecordedTrial | None],
    condition_column: str | None,
    advance: Callable[[float], None],
) -> Recording:
    """The runs in a table with a row for each trial, which `read` understands."""
    recording = Recording(source.name)
    roster_file = source.beside(table.file, "participants.csv")
    roster = Table(roster_file, [ID_COLUMNS]) if roster_file else None
    shared = [name for name in ID_COLUMNS if name in table and (roster is None or name in roster)]
    id_column = shared[0] if shared else table.first_of(*ID_COLUMNS) or ""
    conditions = ConditionColumns(condition_column)
    runs: dict[str, RecordedRun] = {}
    own_ids: dict[RecordedRun, str] = {}
    run: RecordedRun | None

    def run_of(row: Row, column: str) -> RecordedRun:
        id = row.required(column, row.label(column))
        conditions.read(row, id, str(row.table.file))
        return runs.get(id) or runs.setdefault(id, RecordedRun(id, "all"))

    used = (*ID_COLUMNS, *_FINISHED_COLUMNS, "exclude")
    described = describing_columns(roster, used, recording.notes) if roster else {}
    for place, row in enumerate(roster or ()):
        try:
            column = id_column if shared else row.table.first_of(*ID_COLUMNS) or ""
            run = run_of(row, column)
            for name, cells in described.items():
                recording.extra_columns.setdefault(name, {})[run] = cells[place]
            # Our own export for mcl_toolbox numbers its runs, and keeps their ids beside the numbers.
            if column == "pid" and "mode" in row.table and (own_id := row.label("participant")):
                own_ids[run] = own_id
            _read_person(row, run, recording)
        except UserError as error:
            recording.unreadable.append(str(error))

    listed = set(runs)
    n_other_screens = 0
    for row in table:
        advance(sum(map(len, row.cells)) / table.file.size)
        run = None
        try:
            run = run_of(row, id_column)
            if (trial := read(row)) is None:
                n_other_screens += 1
                continue
            run.trials.append(read_place(row, trial))
        except (UserError, ValueError) as error:
            named = isinstance(error, UserError)
            recording.unreadable.append(str(error) if named else f"{row.where}: {error}.")
            if run:
                run.n_unreadable_trials += 1

    if described:
        recording.notes.append(f"These columns of participants.csv are kept: {', '.join(described)}.")
    if n_other_screens:
        recording.notes.append(f"Rows of other kinds of screen were passed over: {n_other_screens:,}.")
    if (
        roster
        and listed
        and any(run.trials for run in runs.values())
        and not any(runs[id].trials for id in listed)
    ):
        raise UserError(
            f"{roster.file} names none of the participants in {table.file}. "
            f"Give both the same ids in a column named {id_column}, or move {roster.file} away."
        )
    if listed and (unlisted := [f"participant {id}" for id in runs if id not in listed]):
        remark = f"{len(unlisted):,} with trials are not in participants.csv, which may hold their condition."
        recording.notes.append(caution(record_note(remark, *unlisted)))
    recording.runs = list(runs.values())
    put_in_order(recording)
    conditions.assign(recording)
    if len(set(own_ids.values())) == len(recording.runs):
        recording.is_our_export = True
        for run, own_id in own_ids.items():
            run.id = own_id
    return recording


def _read_person(row: Row, run: RecordedRun, recording: Recording) -> None:
    run.extras["mode"] = row.text("mode") if row.text("mode") in ("simulated", "preview") else "live"
    run.reached_end = first(row.boolean, *_FINISHED_COLUMNS)
    run.extras["excluded"] = first(row.boolean, "excluded", "exclude")
    with suppress(UserError):  # Labs put anything here, and nothing depends on it.
        run.extras["bonus"] = row.number("bonus")
    read_settings(row, run, recording)
    for question in _DEMOGRAPHIC_COLUMNS:
        if answer := row.label(question):
            run.responses.append(
                {"step": "participants", "attempt": 1, "question": question, "answer": answer}
            )
