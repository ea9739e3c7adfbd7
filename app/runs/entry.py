"""From a link to a run: the same one each time."""

import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from itsdangerous import BadData, URLSafeSerializer
from sqlalchemy import Select, select

from app.errors import UserError
from app.runs.balance import FULL, RETURN_IT, places_taken, with_room
from app.runs.catalog import current_study, latest_version, study_at
from app.runs.clock import now_ms
from app.runs.state import RunState
from app.storage.database import add_unless_there, db
from app.storage.runs import Mode, RepeatEntry, Run
from app.storage.studies import StoredStudy
from app.studies.schema import PROLIFIC_ID
from app.studies.study import Study

_LIVE_ID = re.compile(PROLIFIC_ID)
_ANY_ID = re.compile(r"[0-9a-z_-]{1,64}")
_NOT_OPEN = {
    "draft": ("This study has not opened yet", "Please try the link again later."),
    "paused": ("This study is paused", f"It is taking nobody new just now. Try again later. {RETURN_IT}"),
    "closed": ("This study has closed", f"It is taking nobody new. {RETURN_IT}"),
}


class TurnedAway(Exception):
    """The visitor gets a page with this heading and message, and no run."""

    def __init__(self, heading: str, message: str, status: int = 403) -> None:
        super().__init__(message)
        self.heading = heading
        self.status = status


@dataclass(frozen=True)
class Link:
    """Prolific's parameters. One that is missing, or an unfilled placeholder, is None."""

    pid: str | None
    study_id: str | None
    session_id: str | None
    has_parameters: bool

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> Self:
        given = {name.upper(): value.strip().lower() for name, value in query.items()}
        values = [given.get(name, "") for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")]
        pid, study_id, session_id = (value if _ANY_ID.fullmatch(value) else None for value in values)
        return cls(pid, study_id, session_id, has_parameters=any(values))

    @property
    def is_live(self) -> bool:
        """A real person whose link was set up without SESSION_ID must still be counted and paid."""
        return self.pid is not None and all(
            _LIVE_ID.fullmatch(id_) for id_ in (self.pid, self.session_id) if id_
        )


def enter(stored: StoredStudy, link: Link, vouch: Callable[[Study], None] = lambda study: None) -> Run:
    """`vouch` may turn a live newcomer away. It is not asked about someone who comes back."""
    key = f"live/{link.pid}" if link.is_live else link.pid and f"preview/{link.pid}/{link.session_id}"
    run = _find(stored, key)
    if run is None:
        study = current_study(stored)
        live = link.is_live or (study.design.entry.anonymous and not link.has_parameters)
        _admit(stored, study, link, live)
        if live:
            vouch(study)
        ids = {
            "prolific_pid": link.pid,
            "prolific_study_id": link.study_id,
            "prolific_session_id": link.session_id,
        }
        run = _create(stored, "live" if live else "preview", key, **ids)
    if run.prolific_session_id != link.session_id:
        if link.session_id:
            add_unless_there(
                RepeatEntry(run_id=run.id, prolific_session_id=link.session_id, entered_ms=now_ms())
            )
        raise been_here_before()
    return run


def been_here_before() -> TurnedAway:
    message = f"Each person can take part only once, and you have already begun or finished. {RETURN_IT}"
    return TurnedAway("You have been here before", message, 409)


def simulation_marker(secret: str, study_name: str, strategy: str, seed: str | None = None) -> str:
    """The link's `simulated` parameter for one new simulated run, whose randomness `seed` may fix."""
    return _signer(secret).dumps([study_name, strategy, seed, secrets.token_hex(12)])


def enter_simulated(stored: StoredStudy, marker: str, secret: str) -> Run:
    try:
        study_name, strategy, seed, identity = _signer(secret).loads(marker)
    except BadData:
        study_name = None
    if study_name != stored.name:
        raise TurnedAway(
            "This link is not valid", "Its simulation marker was not signed with this server's secret."
        )
    key = f"simulated/{identity}"
    return _find(stored, key) or _create(stored, "simulated", key, seed, may_skip=True, strategy=strategy)


def start_preview(stored: StoredStudy, condition: str, step: str | None = None) -> Run:
    """An experimenter's run: from any step, with waits that can be skipped, outside balance and pay."""
    study = current_study(stored)
    step = step or study.design.timeline[0]
    if condition not in study.timelines or step not in study.timelines[condition].steps:
        raise UserError(f"The study has no step {step} in a condition {condition}.")
    return _create(stored, "preview", None, may_skip=True, condition=condition, first_step=step)


def _signer(secret: str) -> URLSafeSerializer:
    return URLSafeSerializer(secret, salt="simulated participant")


def _with_key(stored: StoredStudy, key: str | None) -> Select[Run]:
    return select(Run).filter_by(study_id=stored.id, entry_key=key)


def _find(stored: StoredStudy, key: str | None) -> Run | None:
    return db.session.scalar(_with_key(stored, key)) if key else None


def _admit(stored: StoredStudy, study: Study, link: Link, live: bool) -> None:
    if stored.status != "open":
        raise TurnedAway(*_NOT_OPEN[stored.status])
    accepted = study.design.entry.prolific_study_ids
    if link.is_live and accepted and link.study_id not in accepted:
        raise TurnedAway(
            "This link is for another study", "Please open the study from your own Prolific page."
        )
    if live and stored.places:
        taken = places_taken(db.session.connection(), stored.id, "live", study, now_ms())
        if not with_room(taken, stored.places):
            raise TurnedAway("This study is full", FULL)


def _create(stored: StoredStudy, mode: Mode, key: str | None, seed: str | None = None, **columns: Any) -> Run:
    version_id, now = latest_version(stored).id, now_ms()
    state = RunState.at_start(study_at(version_id), columns.get("condition"), columns.get("first_step"))
    run = Run(
        study_id=stored.id,
        version_id=version_id,
        token=secrets.token_urlsafe(24),
        seed=seed or secrets.token_hex(16),
        mode=mode,
        entry_key=key,
        entered_ms=now,
        last_seen_ms=now,
        status=state.status,
        step=state.step,
        state=state.model_dump_json(),
        **columns,
    )
    # The same link may be opened twice at once.
    return run if add_unless_there(run) else db.session.scalars(_with_key(stored, key)).one()
