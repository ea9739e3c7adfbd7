"""Paying through Prolific's API, and settling the doubt when no clear answer comes back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import true, update

from app.accounts import audit
from app.errors import UserError
from app.prolific import ledger
from app.prolific.client import BonusSetUp, Client, ProlificError, Refused
from app.prolific.currency import currency_paid_in
from app.prolific.dues import (
    Due,
    batches,
    bonus_lines,
    confirmed_dues,
    currency_of,
    spell_pence,
    spell_people,
    total_pence,
)
from app.prolific.people import take_roll
from app.prolific.statuses import look_again
from app.runs.clock import now_ms
from app.storage.database import db
from app.storage.prolific import Payment, PaymentLine, PaymentState
from app.storage.studies import StoredStudy

PATIENCE_MINUTES = 60
"""Prolific pays in the background, so until this long has passed an absent bonus may yet arrive."""

_SENT: tuple[PaymentState, ...] = ("in_doubt", "accepted")


@dataclass(frozen=True)
class Check:
    arrived: int
    missing: int
    erased: int


def why_not_by_api(dues: Sequence[Due]) -> str | None:
    if unknown := [due.person.participant for due in dues if not due.person.is_listed_by_api]:
        return (
            f"Prolific's API has not listed a submission for {spell_people(len(unknown))} here, "
            f"such as {unknown[0]}. Load the statuses from the API, or leave them out."
        )
    return None


def payable_dues(stored: StoredStudy, run_ids: Collection[int], confirmed: str) -> list[Due]:
    """As far as we can tell without asking Prolific."""
    dues = confirmed_dues(stored, run_ids, confirmed)
    if reason := why_not_by_api(dues):
        raise UserError(reason)
    return dues


def pay(stored: StoredStudy, run_ids: Collection[int], confirmed: str, prolific: Client) -> list[Payment]:
    """Pay what was confirmed, a request at a time, and stop at the first that is not accepted."""
    dues = payable_dues(stored, run_ids, confirmed)
    if (theirs := currency_paid_in(dues, prolific)) not in (None, ours := currency_of(dues)):
        raise UserError(f"These amounts are in {ours}, and Prolific would pay {theirs}. Nothing was paid.")
    try:
        # Someone may have pasted a list and not told us, or restored an older backup.
        look_again(stored, [due.person for due in dues], prolific)
        dues = confirmed_dues(stored, run_ids, confirmed)
        requests = [(batch, _set_up(str(study_id), batch, prolific)) for study_id, batch in batches(dues)]
    except ProlificError as error:
        raise UserError(f"{error} Nothing was paid.") from None
    made: list[Payment] = []
    for batch, set_up in requests:
        # In doubt from before it is sent, so that a crash at any later point leaves the truth on record.
        payment = ledger.open_payment(stored, batch, "api", "in_doubt", set_up.id)
        made.append(payment)
        try:
            prolific.pay_bonuses(set_up)
        except Refused as refusal:
            ledger.move(stored, payment, ["in_doubt"], "refused", str(refusal), freeing=true())
            break
        except ProlificError as error:
            ledger.move(stored, payment, ["in_doubt"], "in_doubt", str(error))
            break
        ledger.move(stored, payment, ["in_doubt"], "accepted")
    return made


def check(stored: StoredStudy, payment: Payment, prolific: Client) -> Check:
    """Ask Prolific whose bonus has arrived. The payment is paid once everyone's has."""
    if payment.state not in _SENT:
        raise UserError(
            f"Payment {payment.id} is already settled: {ledger.STATE_NAMES[payment.state].lower()}."
        )
    waiting = {line.run_id: line for line in ledger.lines_of(payment) if line.run_id and not line.arrived}
    look_again(stored, [person for person in take_roll(stored).people if person.run.id in waiting], prolific)
    arrivals = [
        line.digest
        for person in take_roll(stored).people
        if (line := waiting.get(person.run.id))
        and person.pence_on_prolific >= line.earlier_pence + line.pence
    ]
    theirs = update(PaymentLine).where(PaymentLine.payment_id == payment.id, PaymentLine.digest.in_(arrivals))
    db.session.execute(theirs.values(arrived=True))
    db.session.commit()
    lines = ledger.lines_of(payment)
    arrived = sum(line.arrived for line in lines)
    erased = sum(line.run_id is None and not line.arrived for line in lines)
    found = Check(arrived, len(lines) - arrived - erased, erased)
    audit.record("checked a payment", stored.name, f"Payment {payment.id}: {arrived} of {len(lines)} arrived")
    if arrived and not found.missing:
        ledger.move(stored, payment, _SENT, "paid", "Prolific shows the bonuses.")
    return found


def may_be_released_at_ms(payment: Payment) -> int:
    return payment.created_ms + PATIENCE_MINUTES * 60_000


def release(stored: StoredStudy, payment: Payment, prolific: Client) -> int:
    """Make payable again those whose bonus has still not arrived. Returns how many they are."""
    if now_ms() < may_be_released_at_ms(payment):
        raise UserError(f"Prolific may still be paying. Wait until {PATIENCE_MINUTES} minutes have passed.")
    found = check(stored, payment, prolific)
    if not found.missing:
        return 0
    note = f"Never arrived for {spell_people(found.missing)}, who can be paid again."
    if found.arrived:
        # Someone erased cannot be looked up, so may be among those who were paid.
        unpaid = ~PaymentLine.arrived & PaymentLine.run_id.is_not(None)
        released = ledger.move(stored, payment, _SENT, "paid", note, freeing=unpaid)
    else:
        released = ledger.move(stored, payment, _SENT, "cancelled", note, freeing=~PaymentLine.arrived)
    return found.missing if released else 0


def _set_up(study_id: str, batch: Sequence[Due], prolific: Client) -> BonusSetUp:
    # By submission: a person's id could mean either of two.
    lines = bonus_lines((due.person.submission.id, due.pence) for due in batch if due.person.submission)
    set_up = prolific.set_up_bonuses(study_id, lines)
    ours, currency = total_pence(batch), currency_of(batch)
    if set_up.amount != ours:
        raise ProlificError(
            f"Prolific would pay {spell_pence(set_up.amount, currency)}, "
            f"but these bonuses add up to {spell_pence(ours, currency)}."
        )
    return set_up
