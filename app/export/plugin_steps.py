"""What an export holds of the steps that other packages add: their tables, and what anonymity leaves out."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_origin

from app.dataset.cells import Block, JsonTexts, csv_chunks, rows_in
from app.dataset.columns import PARTICIPANT, STEP, Column
from app.export.selection import ExportedRun, Selection
from app.runs.interruptions import INTERRUPTIONS
from app.storage.runs import StoredEvent
from app.studies.steps import UnavailableStep
from app.studies.steps.base import Step

Row = dict[str, Any]

_PREFIX = "step-"
_KEY_COLUMNS = (PARTICIPANT, STEP, Column("seq", "integer", "", "The event's number, as in events.csv."))

# What the referee adds to an event's details.
_OUR_DETAILS = ("signals", "skip_wait")


def step_tables(selection: Selection) -> dict[str, tuple[Column, ...]]:
    """A table for each kind of step that has columns."""
    return {
        _PREFIX + step.kind: (*_KEY_COLUMNS, *step.columns)
        for study in selection.versions.values()
        for timeline in study.timelines.values()
        for step in timeline.steps.values()
        if step.columns
    }


def step_table(table: str, selection: Selection) -> Iterator[str]:
    return csv_chunks(step_tables(selection)[table], _step_rows(table, selection))


def remove_step_tables(folder: Path) -> None:
    """Those of an earlier export, which may hold what the new one leaves out."""
    header = ",".join(column.name for column in _KEY_COLUMNS).encode()
    for path in folder.glob(f"{_PREFIX}*.csv"):
        if path.read_bytes().startswith(header):
            path.unlink()


def _step_rows(table: str, selection: Selection) -> Iterator[Row]:
    """One for each of the step's own events."""
    for run, log in selection.blocks(StoredEvent):
        steps = run.study.timeline(run.state.condition).steps
        for event in rows_in(shared_log(selection, run, log)):
            step = None if event["kind"] in INTERRUPTIONS else steps.get(event["step"])
            if step and _PREFIX + step.kind == table and event["kind"] in step.events:
                values = {"node": event["node"]} | (event["details"] or {}) | (event["outcome"] or {})
                yield values | {"participant": run.participant, "step": event["step"], "seq": event["seq"]}


def shared_log(selection: Selection, run: ExportedRun, log: Block) -> Block:
    """A run's events as they may be exported."""
    steps = run.study.timeline(run.state.condition).steps
    open_ended = {name: step for name, step in steps.items() if step.columns or _logs_free_text(step)}
    answered = log["details"].having("answers")
    log["details"].take(
        "answers",
        [r for r in answered if log["step"][r] not in open_ended or log["kind"][r] in INTERRUPTIONS],
    )
    if not (open_ended and selection.options.anonymous):
        return log
    events = list(rows_in(log))
    for event in events:
        if event["step"] in open_ended and event["kind"] not in INTERRUPTIONS:
            _anonymise(event, open_ended[event["step"]], run.state.status)
    changed = {name: JsonTexts.of(event[name] for event in events) for name in ("details", "outcome")}
    return log | changed | {"node": [event["node"] for event in events]}


def _anonymise(event: Row, step: Step, status: str) -> None:
    details, outcome = event["details"] or {}, event["outcome"] or {}
    said = {column.name: column.personal for column in step.columns}
    fields = step.events[event["kind"]].model_fields if event["kind"] in step.events else {}

    def is_personal(name: str, value: Any, is_choice: bool = False) -> bool:
        if (personal := said.get(name)) is not None:
            return personal
        return isinstance(step, UnavailableStep) or (
            _logs_free_text(step) and _holds_text(value) and not is_choice
        )

    choices = {name for name, field in fields.items() if get_origin(field.annotation) is Literal}
    kept = {n: v for n, v in details.items() if n in _OUR_DETAILS or not is_personal(n, v, n in choices)}
    # An outcome's own keys may be words that were typed, as in a count of them.
    typed = json.dumps([v for n, v in details.items() if n not in kept], ensure_ascii=False).casefold()
    event["details"] = kept
    event["outcome"] = {
        name: value
        for name, value in outcome.items()
        if (name, value) == ("ending", status)
        or not (is_personal(name, value) or (name not in said and name.casefold() in typed))
    } or None
    if said.get("node"):
        event["node"] = None


def _logs_free_text(step: Step) -> bool:
    """Not inherited, since a subclass of one of our steps may well add a text box."""
    return bool(vars(type(step)).get("logs_free_text", True))


def _holds_text(value: Any) -> bool:
    """A table's keys count as text."""
    return any(map(_holds_text, value)) if isinstance(value, list | dict) else isinstance(value, str)
