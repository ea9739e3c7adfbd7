"""Bonuses and partial pay: choosing, confirming, paying, and what became of each payment."""

from flask import abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from app.admin.blueprint import admin, back
from app.admin.jobs import payment as jobs
from app.admin.prolific.pages import render, ticked_runs, to_overview
from app.errors import UserError
from app.prolific import ledger, lists, paying
from app.prolific.client import Client, has_api_token
from app.prolific.currency import currency_paid_in
from app.prolific.dues import Due, chosen_dues, currency_of, dues_in, fingerprint, total_pence
from app.prolific.people import take_roll
from app.runs.clock import now_ms
from app.storage.prolific import Payment
from app.storage.studies import StoredStudy

_BONUSES = "/studies/<study_name>/prolific/bonuses"
_PAYMENT = "/studies/<study_name>/prolific/payments/<int:number>"


@admin.get(_BONUSES)
def prolific_bonuses(stored: StoredStudy) -> str:
    held_first = sorted(dues_in(take_roll(stored)), key=lambda due: due.hold is None)
    return render("choose", dues=held_first)


@admin.post(_BONUSES)
def prolific_confirm(stored: StoredStudy) -> str:
    """Changes nothing. It has the address of the page before, so that is where a refusal leads back to."""
    dues, paid_in = chosen_dues(stored, ticked_runs()), None
    if has_api_token():
        with Client() as client:
            paid_in = currency_paid_in(dues, client)
    return render(
        "confirm",
        dues=dues,
        total_pence=total_pence(dues),
        currency=currency_of(dues),
        paid_in=paid_in,
        confirmed=fingerprint(dues),
        why_not_by_api=paying.why_not_by_api(dues),
    )


@admin.post(f"{_BONUSES}/pay")
def prolific_pay(stored: StoredStudy) -> ResponseReturnValue:
    jobs.start_paying(stored, ticked_runs(), _confirmed())
    return to_overview()


@admin.post(f"{_BONUSES}/list")
def prolific_list(stored: StoredStudy) -> ResponseReturnValue:
    jobs.refuse_if_under_way(stored)
    payment = lists.make_list(stored, ticked_runs(), _confirmed())
    jobs.dismiss_outcome(stored)
    return _to_page_of(payment)


@admin.post(f"{_BONUSES}/dismiss")
def prolific_dismiss(stored: StoredStudy) -> ResponseReturnValue:
    jobs.dismiss_outcome(stored)
    return back()


@admin.get(_PAYMENT)
def prolific_payment(stored: StoredStudy, number: int) -> str:
    job = jobs.latest(stored)
    payment = _find(stored, number)
    members = [one for one in take_roll(stored).people if one.paid and one.paid.payment_id == payment.id]
    return render(
        "payment",
        job=job,
        payment=payment,
        members=members,
        parts_to_paste=lists.parts_to_paste([Due(one, one.paid.pence) for one in members if one.paid]),
        release_at_ms=paying.may_be_released_at_ms(payment),
        now_ms=now_ms(),
    )


@admin.post(f"{_PAYMENT}/paid")
def prolific_mark_paid(stored: StoredStudy, number: int) -> ResponseReturnValue:
    payment = _find(stored, number)
    jobs.refuse_if_under_way(stored)
    ledger.mark_paid(stored, payment)
    jobs.dismiss_outcome(stored)
    flash(f"Recorded as paid: {ledger.describe(payment)}.", "success")
    return to_overview()


@admin.post(f"{_PAYMENT}/cancel")
def prolific_cancel(stored: StoredStudy, number: int) -> ResponseReturnValue:
    lists.cancel_list(stored, _find(stored, number))
    flash("The list is cancelled, and its people count as unpaid.", "success")
    return to_overview()


@admin.post(f"{_PAYMENT}/check")
def prolific_check(stored: StoredStudy, number: int) -> ResponseReturnValue:
    payment = _find(stored, number)
    jobs.start_check(stored, payment.id)
    return _to_page_of(payment)


@admin.post(f"{_PAYMENT}/release")
def prolific_release(stored: StoredStudy, number: int) -> ResponseReturnValue:
    payment = _find(stored, number)
    jobs.start_release(stored, payment.id)
    return _to_page_of(payment)


def _confirmed() -> str:
    if "currency_checked" not in request.form:
        raise UserError("Nothing was paid or listed. Check the currency on Prolific, and tick its box.")
    return request.form["confirmed"]


def _find(stored: StoredStudy, number: int) -> Payment:
    found = (payment for payment in ledger.payments(stored) if payment.id == number)
    return next(found, None) or abort(404, f"This study has no payment {number}.")


def _to_page_of(payment: Payment) -> ResponseReturnValue:
    return redirect(url_for("admin.prolific_payment", number=payment.id), 303)
