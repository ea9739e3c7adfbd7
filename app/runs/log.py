"""A run's event log: appending to it together with the state, and replaying it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, NoReturn

from pydantic_core import to_json
from sqlalchemy import Connection, RowMapping, bindparam, select, text

from app.runs.balance import assign_place
from app.runs.batch import Batch, Envelope
from app.runs.catalog import study_at
from app.runs.clock import now_ms
from app.runs.entry import refuse_late_consent
from app.runs.referee import SUPERSEDED, LogEntry, Referee, View
from app.runs.sessions import links_opened_ms
from app.runs.state import RunState
from app.storage.appending import Change, Rows, append_if_unchanged
from app.storage.database import Base, begin_writing, brief_connection, db
from app.storage.prepared import Prepared
from app.storage.runs import Mode, Run, StoredEvent
from app.studies.steps.events import Refusal
from app.studies.tally import Signals

NoteConsent = Callable[[Connection, int, int, str], None]
"""Told the study's id, the run's id and the Prolific id, within consent's transaction. It may refuse."""


class _FoundRun(NamedTuple):
    id: int
    token: str
    study_id: int
    version_id: int
    seed: str
    mode: Mode
    may_skip: bool
    prolific_pid: str | None
    external_id: str | None
    next_seq: int
    state: str


# This is the path of every click, so it uses ready-made statements and no ORM objects.
_RUNS, _EVENTS = Base.metadata.tables["runs"], Base.metadata.tables["events"]
_FIND_RUN = Prepared(select(*_RUNS.c[_FoundRun._fields]).where(_RUNS.c.token == bindparam("token")))
_FIND_RUNS_IN_POSTGRESQL = Prepared(
    select(*_RUNS.c[_FoundRun._fields]).where(
        text("token = ANY(ARRAY(SELECT json_array_elements_text(:all)))")
    )
)


@dataclass
class Position:
    """Where a run is, as its browser may know it."""

    next_seq: int
    view: View
    preview: bool


def position(token: str) -> Position:
    with brief_connection() as connection:
        run = _find(connection, token)
        return Position(run.next_seq, _referee(connection, run).view(now_ms()), run.mode == "preview")


def append(token: str, batch: Batch, note_consent: NoteConsent = lambda *_: None) -> Position:
    """Store all of the batch's new events, or raise `Refusal`.

    A refusal could give away how an earlier event was judged, so the batch is then stored as far as the last
    such event. If it holds none, nothing is stored.
    """
    with brief_connection() as connection:
        while (stored := _try_to_append(connection, _find(connection, token), batch, note_consent)) is None:
            continue
        return stored


def append_together(connection: Connection, batches: Mapping[str, Batch]) -> dict[str, Position]:
    """By token, store with one commit the batches that are wholly new and legal, but no consent or ending.

    Nothing of the others is stored. They are for `append`. The connection is a `brief_connection`.
    """
    played = {}
    for run in _find_all(connection, list(batches)):
        with suppress(Refusal):
            played[run] = _play_whole(connection, run, batches[run.token])
    changes = [change for change, _ in played.values()]
    written = append_if_unchanged(connection, changes, wait=False) if changes else ()
    return {run.token: position for run, (_, position) in played.items() if run.id in written}


def replay(run: Run) -> RunState:
    """The state that the run's log leads to, which is always the one stored."""
    study = study_at(run.version_id)
    stored = RunState.model_validate_json(run.state)
    chosen = (run.condition, run.first_step, stored.order) if run.first_step else ()
    start = RunState.at_start(study, *chosen)
    start.is_public_preview, start.tally.signals = (
        stored.is_public_preview,
        stored.tally.signals and Signals(),
    )
    referee = Referee(study, start, run.seed, run.may_skip)
    for event in db.session.scalars(select(StoredEvent).filter_by(run_id=run.id).order_by(StoredEvent.seq)):
        fields: dict[str, Any] = dict(event.details or {}) | (
            {} if event.node is None else {"node": event.node}
        )
        tab = fields.pop("tab", referee.state.tab or "")
        envelope = Envelope(
            seq=event.seq, kind=event.kind, step=event.step, client_ms=event.client_ms, **fields
        )
        referee.apply(envelope, tab, event.server_ms, lambda: (run.condition or "", stored.order))
    return referee.settled_state()


def _find(connection: Connection, token: str) -> _FoundRun:
    if not (found := _FIND_RUN.run(connection, [{"token": token}]).fetchall()):
        raise Refusal("unknown_run", "There is no such run. Please open the study's link again.")
    return _FoundRun(*found[0])


def _find_all(connection: Connection, tokens: list[str]) -> list[_FoundRun]:
    if connection.dialect.name == "sqlite":
        found = [row for token in tokens for row in _FIND_RUN.run(connection, [{"token": token}])]
    else:
        found = _FIND_RUNS_IN_POSTGRESQL.run(connection, [{"all": to_json(tokens).decode()}]).fetchall()
    return [_FoundRun(*row) for row in found]


def _referee(connection: Connection, run: _FoundRun) -> Referee:
    study, state = study_at(run.version_id, connection), RunState.model_validate_json(run.state)
    if state.step:
        study.require_plugins()
    return Referee(
        study,
        state,
        run.seed,
        bool(run.may_skip),
        from_prolific=run.prolific_pid is not None,
        is_live=run.mode == "live",
        external_id=run.external_id,
        links_opened_ms=partial(links_opened_ms, connection, run.id),
    )


def _try_to_append(
    connection: Connection, run: _FoundRun, batch: Batch, note_consent: NoteConsent
) -> Position | None:
    """None if another request got in first. The run is read without a lock, and written only if unchanged."""
    referee, now = _referee(connection, run), now_ms()
    new_events = _new_events(connection, run, batch, referee)
    entries: list[LogEntry] = []
    changed, kept, refusal = {}, 0, None

    with ExitStack() as until_stored:

        def assign() -> tuple[str, str | None]:
            until_stored.enter_context(begin_writing(connection))
            if run.mode == "live":
                if run.prolific_pid:
                    note_consent(connection, run.study_id, run.id, run.prolific_pid)
                refuse_late_consent(connection, run.id, referee.study)
            return assign_place(connection, run.id, run.study_id, run.mode, referee.study, now)

        try:
            for envelope in new_events:
                entries.append(referee.apply(envelope, batch.tab, now, assign))
                if len(entries) == len(new_events) or entries[-1].was_judged:
                    changed, kept = _changed_run(run, referee, len(entries)), len(entries)
        except Refusal as error:
            refusal = error
        if kept and not append_if_unchanged(connection, [Change(changed, _rows(run.id, entries[:kept]))]):
            return None
    if refusal:
        raise refusal
    return Position(run.next_seq + kept, referee.view(now, batch.screen), run.mode == "preview")


def _play_whole(connection: Connection, run: _FoundRun, batch: Batch) -> tuple[Change, Position]:
    def refuse() -> NoReturn:
        raise Refusal("illegal", "This batch must be stored by itself.")

    if any(event.seq != seq for seq, event in enumerate(batch.events, run.next_seq)):
        refuse()
    referee, now = _referee(connection, run), now_ms()
    entries = [referee.apply(envelope, batch.tab, now, refuse) for envelope in batch.events]
    change = Change(_changed_run(run, referee, len(entries)), _rows(run.id, entries))
    # An ending is counted in a row that others wait for.
    if referee.state.step is None:
        refuse()
    view = referee.view(now, batch.screen)
    return change, Position(run.next_seq + len(entries), view, run.mode == "preview")


def _new_events(connection: Connection, run: _FoundRun, batch: Batch, referee: Referee) -> Sequence[Envelope]:
    """The batch without the events that are already stored."""
    events, first = batch.events, batch.events[0].seq
    repeated = events[: max(0, run.next_seq - first)]
    in_order = first <= run.next_seq and all(event.seq == seq for seq, event in enumerate(events, first))
    if in_order and (
        not repeated or all(map(referee.is_repeat, repeated, _logged(connection, run.id, repeated)))
    ):
        return events[len(repeated) :]
    if referee.state.tab not in (None, batch.tab) and all(event.kind != "open" for event in events):
        raise Refusal("superseded", SUPERSEDED)
    raise Refusal("out_of_order", f"The next new event must be number {run.next_seq}.")


def _logged(connection: Connection, run_id: int, events: Sequence[Envelope]) -> Sequence[RowMapping]:
    same_numbers = _EVENTS.c.seq.between(events[0].seq, events[-1].seq)
    query = select(_EVENTS).where(_EVENTS.c.run_id == run_id, same_numbers).order_by(_EVENTS.c.seq)
    return connection.execute(query).mappings().all()


def _changed_run(run: _FoundRun, referee: Referee, new_events: int) -> dict[str, Any]:
    state = referee.settled_state()
    bonus_pence, partial_pay_pence = referee.study.design.pay.owed_pence(state.status, state.tally)
    interval = state.tally.open_interval if state.step else None
    return {
        "run": run.id,
        "expected_seq": run.next_seq,
        "next_seq": run.next_seq + new_events,
        "state": state.model_dump_json(),
        "condition": state.condition,
        "status": state.status,
        "step": state.step,
        "last_seen_ms": state.last_event_ms,
        "bonus_pence": bonus_pence,
        "partial_pay_pence": partial_pay_pence,
        "due_ms": interval and interval.due_ms,
        "closes_ms": interval and interval.closes_ms,
    }


def _rows(run_id: int, entries: list[LogEntry]) -> Rows:
    rows = defaultdict(list)
    for entry in entries:
        rows["events"].append(entry.event | {"run_id": run_id})
        key = {"run_id": run_id, "seq": entry.event["seq"], "step": entry.event["step"]}
        for name, new in entry.rows.items():
            rows[name] += [row | key for row in new]
    return rows
