"""Approving finishers in bulk, which is what pays them the study's reward."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import update

from app.accounts import audit
from app.errors import UserError
from app.prolific.client import MAX_APPROVALS, Client, ProlificError, Refused
from app.prolific.ids import ids_in, without_ids
from app.prolific.people import AWAITING_REVIEW, Person, Roll, take_roll
from app.prolific.statuses import load_from_api
from app.runs.clock import now_ms
from app.storage.database import db
from app.storage.prolific import Submission
from app.storage.studies import StoredStudy

_MAX_RESENDS = 20


@dataclass
class Approvals:
    asked: int = 0
    refused: int = 0
    no_longer_waiting: int = 0
    trouble: str | None = None


def approvable(roll: Roll) -> list[Person]:
    """Finishers whose submission awaits review, unless another of theirs was approved."""
    return [
        person
        for person in roll.people
        if person.finished and person.status == AWAITING_REVIEW and not person.is_approved
    ]


def approve(stored: StoredStudy, run_ids: Collection[int], prolific: Client) -> Approvals:
    """Nobody counts as approved until Prolific's own statuses say so."""
    if not run_ids:
        raise UserError("Choose at least one person to approve.")
    load_from_api(stored, prolific, logged=False)
    people = [person for person in approvable(take_roll(stored)) if person.run.id in run_ids]
    ids = [person.submission.id for person in people if person.submission]
    result = Approvals(no_longer_waiting=len(run_ids) - len(ids))
    try:
        for start in range(0, len(ids), MAX_APPROVALS):
            _ask(stored, ids[start : start + MAX_APPROVALS], prolific, result)
        if ids:
            load_from_api(stored, prolific, logged=False)
    except ProlificError as error:
        result.trouble = f"{error} Load the statuses again to see who was approved."
    audit.record("asked for approval", stored.name, f"Asked for {result.asked}; refused for {result.refused}")
    return result


def _ask(stored: StoredStudy, ids: list[str], prolific: Client, result: Approvals) -> None:
    """One bad submission fails a whole request, so it is sent again without those that the refusal names."""
    for resends_left in range(_MAX_RESENDS, -1, -1):
        try:
            prolific.approve(ids)
        except Refused as refusal:
            if refusal.status in (None, 429):
                raise
            named = ids_in(refusal.body) if resends_left else set()
            refused = [id_ for id_ in ids if id_ in named] or ids
            result.trouble = without_ids(str(refusal))
            _note(stored, refused, result.trouble)
            result.refused += len(refused)
            if not (ids := [id_ for id_ in ids if id_ not in refused]):
                return
        except ProlificError:
            _note(stored, ids, None)
            result.asked += len(ids)
            raise
        else:
            _note(stored, ids, None)
            result.asked += len(ids)
            return


def _note(stored: StoredStudy, ids: Sequence[str], refusal: str | None) -> None:
    rows = update(Submission).where(Submission.study_id == stored.id, Submission.id.in_(ids))
    db.session.execute(rows.values(approval_asked_ms=now_ms(), approval_refusal=refusal))
    db.session.commit()
