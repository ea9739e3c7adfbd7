"""Paying by API, and checking a payment. Each asks Prolific about every person, which can take minutes.

A study has one such job at a time. What keeps anyone from being paid twice is the ledger, not that.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from app.admin.jobs import board, runner
from app.errors import UserError
from app.prolific import ledger, paying
from app.prolific.client import Client
from app.prolific.dues import currency_of, spell_pence, spell_people, total_pence
from app.prolific.ids import without_ids
from app.storage.database import db
from app.storage.prolific import Payment
from app.storage.studies import StoredStudy

_INTERRUPTED = (
    "The server stopped before it was finished. Whatever was sent is among the payments, "
    "and everyone else is still owed."
)


@dataclass(frozen=True)
class Latest(board.Progress):
    outcome: str

    @property
    def is_running(self) -> bool:
        return self.status == "running"


def latest(stored: StoredStudy) -> Latest | None:
    """Ask before reading the ledger, or a page could show the job as ended beside figures from before."""
    if (job := board.progress(stored, "payment")) is None:
        return None
    failure = _INTERRUPTED if job.failure == board.INTERRUPTED else job.failure
    return Latest(**vars(job), outcome=failure or (board.result(stored, "payment") or b"").decode())


def start_paying(stored: StoredStudy, run_ids: Collection[int], confirmed: str) -> None:
    refuse_if_under_way(stored)
    dues = paying.payable_dues(stored, run_ids, confirmed)
    total = spell_pence(total_pence(dues), currency_of(dues))
    _start(
        stored,
        f"Paying {total} to {spell_people(len(dues))}",
        lambda stored, prolific: _tell_of_paying(paying.pay(stored, run_ids, confirmed, prolific), len(dues)),
    )


def start_check(stored: StoredStudy, number: int) -> None:
    def work(stored: StoredStudy, prolific: Client) -> str:
        found = paying.check(stored, db.session.get_one(Payment, number), prolific)
        sentences = (
            (found.arrived, "Prolific shows the bonus for {}."),
            (found.missing, "Prolific does not show the bonus for {} yet."),
            (found.erased, "We cannot look up {} whom you erased."),
        )
        return " ".join(sentence.format(spell_people(people)) for people, sentence in sentences if people)

    _start(stored, f"Checking payment {number}", work)


def start_release(stored: StoredStudy, number: int) -> None:
    def work(stored: StoredStudy, prolific: Client) -> str:
        if released := paying.release(stored, db.session.get_one(Payment, number), prolific):
            return f"The bonus never arrived for {spell_people(released)}, who can be paid again."
        return "Prolific is missing no bonus that we can look up, so nobody was made payable."

    _start(stored, f"Checking payment {number}", work)


def refuse_if_under_way(stored: StoredStudy) -> None:
    if (job := latest(stored)) and job.is_running:
        raise UserError(f"{job.description} is still under way, so nothing more was done.")


def dismiss_outcome(stored: StoredStudy) -> None:
    board.discard_if_ended(stored, "payment")


def _start(stored: StoredStudy, description: str, work: Callable[[StoredStudy, Client], str]) -> None:
    study_id = stored.id

    def with_prolific() -> bytes:
        try:
            with Client(patient=True) as prolific:
                return work(db.session.get_one(StoredStudy, study_id), prolific).encode()
        except UserError as error:
            raise UserError(without_ids(str(error))) from None

    runner.start_light(board.claim(stored, "payment", description), with_prolific)


def _tell_of_paying(payments: list[Payment], people: int) -> str:
    """Raises unless Prolific accepted all of it."""
    *_, last = payments
    accepted = [payment for payment in payments if payment.state in ("accepted", "paid")]
    total = spell_pence(sum(payment.total_pence for payment in accepted), last.currency)
    paid = f"Prolific accepted {total} to {spell_people(sum(payment.people for payment in accepted))}. "
    if last in accepted:
        return f"{paid}It pays in the background, usually within minutes."
    outcome = "was not paid" if last.state == "refused" else "is in doubt"
    told = f"{paid if accepted else ''}Payment {last.id}, {ledger.describe(last)}, {outcome}. {last.note}"
    if left := people - sum(payment.people for payment in payments):
        told += f" We stopped there, so nothing was sent for the other {spell_people(left)}."
    raise UserError(told)
