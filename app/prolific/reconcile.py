"""Where Prolific's records and ours disagree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from app.prolific.people import AWAITING_REVIEW, SUBMITTED, UNDER_WAY, Person, Roll
from app.storage.runs import participant_id

KINDS = {
    "absent_here": "Complete on Prolific, absent here",
    "unfinished_here": "Complete on Prolific, unfinished here",
    "absent_on_prolific": "Here, but absent on Prolific",
    "not_submitted": "Finished here, not on Prolific",
    "returned": "Finished, then returned",
    "rejected": "Rejected on Prolific",
    "wrong_code": "Wrong completion code",
    "repeat_entry": "More than one submission",
    "approval_refused": "Approval refused",
}
"""Each kind's heading, in the order in which they are listed."""

# Prolific approves in the background, so for a while an unchanged status means nothing.
_APPROVAL_PATIENCE_MS = 10 * 60_000
_WAY_BACK_TO_PROLIFIC_MS = 2 * 60_000
_UNFINISHED = {
    "entered": "They went no further than the consent page",
    "active": "They have not reached the end",
    "no_consent": "They declined to take part",
    "unsuitable_device": "Their screen was too small",
    "failed_quiz": "They failed the quiz",
    "timed_out": "They were away for too long",
}


@dataclass(frozen=True)
class Mismatch:
    kind: str
    detail: str
    prolific_pid: str | None
    run_id: int | None = None

    @property
    def heading(self) -> str:
        return KINDS[self.kind]

    @property
    def participant(self) -> str | None:
        return participant_id(self.run_id) if self.run_id else None


def mismatches_in(roll: Roll) -> list[Mismatch]:
    found = [
        Mismatch("absent_here", _of_stranger(stranger), stranger.prolific_pid)
        for stranger in roll.strangers
        if stranger.status in SUBMITTED
    ]
    found += [
        Mismatch(kind, detail, person.run.prolific_pid, person.run.id)
        for person in roll.people
        for kind, detail in _of_person(person)
    ]
    order = list(KINDS)
    return sorted(found, key=lambda mismatch: order.index(mismatch.kind))


def approval_failure(person: Person) -> str | None:
    """Why an approval that we asked for has not happened."""
    own = person.submission
    if own is None or person.is_approved:
        return None
    if own.approval_refusal:
        return str(own.approval_refusal)
    if own.approval_asked_ms and own.loaded_ms > own.approval_asked_ms + _APPROVAL_PATIENCE_MS:
        return "Prolific was asked, but has not approved it."
    return None


def _of_stranger(submission: Row[Any]) -> str:
    return f"Submission {submission.id} is {submission.status.lower()}, but we have no data for it."


def _of_person(person: Person) -> Iterator[tuple[str, str]]:
    if person.repeat_entries or len(person.submissions) > 1:
        others = [own for own in person.submissions if own is not person.submission]
        statuses = "".join(f" {own.id} is {own.status.lower()}." for own in others)
        yield "repeat_entry", f"Only their first submission has data, and earns pay.{statuses}"
    if person.is_missing_on_prolific:
        yield "absent_on_prolific", "No such submission by this person is among the statuses loaded."
    if (own := person.submission) is None:
        return
    yield from _of_finisher(person, own) if person.finished else _of_non_finisher(person, own)
    given = person.code
    was_entered = own.code is not None and (own.code or own.status in SUBMITTED)
    if given and was_entered and own.code.upper() != given.upper():
        yield "wrong_code", f"We gave them {given}, and Prolific has {own.code or 'no code'}."
    if failure := approval_failure(person):
        yield "approval_refused", f"Their data is complete, and they are unpaid. {failure}"


def _of_finisher(person: Person, own: Row[Any]) -> Iterator[tuple[str, str]]:
    if own.status == "RETURNED":
        yield "returned", "They may have meant to withdraw their data. Their place is free again."
    elif own.status == "REJECTED":
        yield "rejected", "Their data is complete."
    elif own.status not in SUBMITTED:
        only_just_finished = person.run.last_seen_ms > own.loaded_ms - _WAY_BACK_TO_PROLIFIC_MS
        if not (own.status in UNDER_WAY and only_just_finished):
            yield "not_submitted", f"Their data is complete, but their submission is {own.status.lower()}."


def _of_non_finisher(person: Person, own: Row[Any]) -> Iterator[tuple[str, str]]:
    if own.status in SUBMITTED:
        advice = " Ask them to return it." if own.status == AWAITING_REVIEW else ""
        what_happened = _UNFINISHED.get(person.run.status, _UNFINISHED["active"])
        yield "unfinished_here", f"{what_happened}, but their submission is {own.status.lower()}.{advice}"
    elif own.status == "REJECTED" and person.run.status == "failed_quiz":
        yield "rejected", "A failed quiz is not grounds for rejection."
