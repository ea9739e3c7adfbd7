"""The record of payments. A person is written into one before any money moves, and can be in only one."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from app.accounts import audit
from app.errors import UserError
from app.prolific.dues import Due, currency_of, spell_pence, spell_people, total_pence
from app.prolific.ids import digest, without_ids
from app.runs.catalog import lock_study
from app.runs.clock import now_ms
from app.storage.database import db
from app.storage.prolific import Payment, PaymentLine, PaymentState, Route
from app.storage.studies import StoredStudy

STATE_NAMES: dict[PaymentState, str] = {
    "listed": "Listed, not yet marked as paid",
    "in_doubt": "In doubt",
    "accepted": "Accepted by Prolific",
    "paid": "Paid",
    "refused": "Refused",
    "cancelled": "Cancelled",
}
MAYBE_UNPAID: tuple[PaymentState, ...] = ("listed", "in_doubt")
"""Its people cannot be put in another payment, yet no money may have moved."""

_ACTIONS: dict[PaymentState, str] = {
    "listed": "listed bonuses",
    "in_doubt": "left a payment in doubt",
    "accepted": "paid bonuses",
    "paid": "recorded bonuses as paid",
    "refused": "had a payment refused",
    "cancelled": "cancelled a payment",
}


def payments(stored: StoredStudy) -> list[Payment]:
    """Newest first."""
    return list(db.session.scalars(select(Payment).filter_by(study_id=stored.id).order_by(Payment.id.desc())))


def lines_of(payment: Payment) -> list[PaymentLine]:
    lines = select(PaymentLine).filter_by(payment_id=payment.id).order_by(PaymentLine.run_id)
    return list(db.session.scalars(lines.execution_options(populate_existing=True)))


def describe(payment: Payment) -> str:
    return f"{spell_pence(payment.total_pence, payment.currency)} to {spell_people(payment.people)}"


def open_payment(
    stored: StoredStudy,
    dues: Sequence[Due],
    route: Route,
    state: PaymentState,
    prolific_id: str | None = None,
) -> Payment:
    """Commit a payment to all of these people, or to none if any of them is already in one."""
    payment = Payment(
        study_id=stored.id,
        route=route,
        state=state,
        people=len(dues),
        total_pence=total_pence(dues),
        currency=currency_of(dues),
        created_ms=now_ms(),
        prolific_id=prolific_id,
    )
    lines = [
        {
            "digest": digest(stored, due.person.run.prolific_pid),
            "run_id": due.person.run.id,
            "pence": due.pence,
            "earlier_pence": due.person.pence_on_prolific,
        }
        for due in dues
    ]
    try:
        lock_study(db.session.connection(), stored.id)
        db.session.add(payment)
        db.session.flush()
        db.session.execute(insert(PaymentLine).values(study_id=stored.id, payment_id=payment.id), lines)
        db.session.commit()
    except IntegrityError:
        db.session.rollback()
        raise UserError(
            "Another payment to some of these people got in first. Nobody was paid twice."
        ) from None
    _log(stored, payment, "began a payment" if route == "api" else _ACTIONS[state])
    return payment


def move(
    stored: StoredStudy,
    payment: Payment,
    was: Collection[PaymentState],
    state: PaymentState,
    note: str | None = None,
    freeing: ColumnElement[bool] | None = None,
) -> bool:
    """Change a payment's state, unless someone else has. The people that `freeing` selects are owed again."""
    unchanged = update(Payment).where(Payment.id == payment.id, Payment.state.in_(was))
    values = {"state": state, "note": note and without_ids(note)}
    moved = db.session.scalar(unchanged.values(values).returning(Payment.id)) is not None
    if moved and freeing is not None:
        db.session.execute(delete(PaymentLine).where(PaymentLine.payment_id == payment.id, freeing))
        if kept := lines_of(payment):
            payment.people, payment.total_pence = len(kept), sum(line.pence for line in kept)
    db.session.commit()
    db.session.refresh(payment)
    if moved:
        _log(stored, payment, _ACTIONS[state])
    return moved


def mark_paid(stored: StoredStudy, payment: Payment) -> None:
    """On the experimenter's word. This can never lead to a second payment."""
    marked = move(stored, payment, (*MAYBE_UNPAID, "accepted"), "paid", "Marked as paid by an experimenter.")
    if not marked and payment.state != "paid":
        raise UserError(
            f"Payment {payment.id} was {payment.state}, so its people count as unpaid. "
            "If you did pay them, make a new list of them and mark that as paid."
        )


def _log(stored: StoredStudy, payment: Payment, action: str) -> None:
    audit.record(
        action, stored.name, f"Payment {payment.id}: {describe(payment)}. {payment.note or ''}".strip()
    )
