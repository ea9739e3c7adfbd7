"""Our own dataset: its five tables, its codebook and its manifest."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from app.dataset.cells import Block, by_column, codebook_chunks, csv_blocks, in_blocks
from app.dataset.columns import FACTOR, QUALITY_FLAGS, TABLES, Column
from app.dataset.manifest import Manifest
from app.export.long_tables import events, stroop
from app.export.reveals import median_reveal_ms
from app.export.selection import Selection
from app.export.sessions import session_cells
from app.runs.clock import as_datetime, now_ms
from app.runs.flags import quality_flags
from app.storage.runs import ResponseRow, TrialRow
from app.studies.pay import from_pence
from app.studies.scales import scale_scores
from app.studies.secrets import hide_secrets
from app.studies.steps.planning import Planning
from app.studies.study import Study
from app.task.environment import Environment
from app.task.rules import Rules

Rows = Iterator[dict[str, Any]]
Writer = Callable[[Selection], Iterator[str]]


def participants(selection: Selection) -> Iterator[Block]:
    return in_blocks(tables_of(selection)["participants"], participant_rows(selection))


def participant_rows(selection: Selection) -> Rows:
    now = now_ms()
    for run in selection.runs():
        row, state, tally = run.row, run.state, run.state.tally
        finished_in_ms = state.duration_ms if state.status == "complete" and not row["first_step"] else None
        timeline = run.study.timeline(state.condition)
        flags = quality_flags(tally, timeline, finished_in_ms, row["n_repeat_entries"] > 0)
        yield {
            **row,
            "participant": run.participant,
            "version": run.version,
            "order": state.order,
            **{
                FACTOR.name + f: level for f, level in run.study.levels.get(state.condition or "", {}).items()
            },
            **session_cells(state, timeline, now),
            "excluded": row["exclusion_reason"] is not None,
            "n_trials": tally.trials,
            "score": tally.total,
            "bonus": from_pence(row["bonus_pence"]),
            "bonus_points": run.study.design.pay.bonus_points(tally),
            "partial_pay": from_pence(row["partial_pay_pence"]),
            "currency": run.study.design.pay.currency,
            "quiz_attempts": tally.quiz_attempts,
            "failed_checks": tally.failed_checks if tally.checks else None,
            **scale_scores(timeline, tally),
            "median_reveal_ms": median_reveal_ms(selection, run),
            "entered_at": as_datetime(row["entered_ms"]),
            "ended_at": None if state.step else as_datetime(row["last_seen_ms"]),
            "duration_seconds": state.duration_ms / 1000,
            "longest_gap_seconds": tally.longest_gap_ms / 1000,
            "away_seconds": round(tally.away_ms / 1000, 3),
            "offline_seconds": round(tally.offline_ms / 1000, 3),
            "n_reloads": tally.reloads,
            "n_focus_losses": tally.focus_losses,
            "n_fullscreen_exits": tally.fullscreen_exits,
            "n_shrinks": tally.shrinks,
            "translated": tally.translated,
            **{column.name: flags.get(column.name.removeprefix("flag_")) for column in QUALITY_FLAGS},
        }


def trials(selection: Selection) -> Iterator[Block]:
    names = _environment_names(selection)
    unset = Rules(0).to_row() | {"out_of_time": False}  # For a row that is older than a rule.

    @cache
    def teaching(version: int, condition: str | None, name: str) -> dict[str, Any]:
        timeline = selection.versions[version].timeline(condition)
        return timeline.of_kind(Planning)[name].teaching | {"session": timeline.places[name].session}

    for run, block in selection.blocks(TrialRow):
        condition, size = run.state.condition, len(block["step"])
        details = by_column(block.pop("details").parsed(), unset)
        yield {
            **details,
            **block,
            **by_column([teaching(run.version, condition, step) for step in block["step"]]),
            "participant": [run.participant] * size,
            "condition": [condition] * size,
            "environment": [names[run.version, name] for name in details.get("environment", ())],
        }


def responses(selection: Selection) -> Iterator[Block]:
    anonymous = selection.options.anonymous
    for run, block in selection.blocks(ResponseRow):
        answers = zip(block["answer"], block["free_text"], strict=True)
        yield block | {
            "participant": [run.participant] * len(block["answer"]),
            "answer": [None if is_free_text and anonymous else answer for answer, is_free_text in answers],
            "position": [position + 1 for position in block["position"]],
        }


def tables_of(selection: Selection) -> dict[str, tuple[Column, ...]]:
    """With the columns of participants.csv that any of the study's versions adds."""
    own = {c.name: c for study in selection.versions.values() for c in study.participant_columns}
    return TABLES | {"participants": (*TABLES["participants"], *own.values())}


def _table(blocks_of: Callable[[Selection], Iterator[Block]], selection: Selection) -> Iterator[str]:
    columns = tables_of(selection)[blocks_of.__name__]
    hidden = {column.name for column in columns if column.personal and selection.options.anonymous}
    blocks = ({key: block[key] for key in block.keys() - hidden} for block in blocks_of(selection))
    return csv_blocks(columns, blocks)


def _environment_names(selection: Selection) -> dict[tuple[int, str], str]:
    """By version and name in the study file. One that a later version changed becomes `name@version`."""
    names = {}
    seen: dict[tuple[str, Environment], str] = {}
    for number, study in selection.versions.items():
        for name, board in study.boards.items():
            fresh = f"{name}@{number}" if any(other == name for other, _ in seen) else name
            names[number, name] = seen.setdefault((name, board.environment), fresh)
    return names


def _design(study: Study, anonymous: bool) -> dict[str, Any]:
    design = study.to_document()
    if anonymous:
        design["entry"].update(prolific_study_ids=[], require_prolific_token=False)
        hide_secrets(design, None)
    return design


def _manifest(selection: Selection) -> Iterator[str]:
    versions, anonymous = selection.versions, selection.options.anonymous
    manifest = Manifest(
        study=versions[max(versions)].name,
        anonymous=anonymous,
        environments={
            exported_name: versions[number].boards[name].environment.to_json()
            for (number, name), exported_name in _environment_names(selection).items()
        },
        versions={str(number): _design(study, anonymous) for number, study in versions.items()},
    )
    yield manifest.model_dump_json(indent=1)


# Events come first, since reading them gives participants.csv its times to reveal.
_TABLES = events, stroop, participants, trials, responses

FILES: dict[str, Writer] = {
    **{f"{table.__name__}.csv": partial(_table, table) for table in _TABLES},
    "codebook.csv": lambda selection: codebook_chunks(tables_of(selection)),
    "dataset.json": _manifest,
}
