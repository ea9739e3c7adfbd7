"""Bonuses and partial pay: choosing, confirming, paying, and what became of each payment."""

from flask import abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from app.admin.blueprint import admin
from app.admin.prolific.pages import render, ticked_runs, to_overview
from app.prolific import ledger, lists, paying
from app.prolific.client import Client
from app.prolific.dues import Due, chosen_dues, currency_of, dues_in, fingerprint, spell_people, total_pence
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
    dues = chosen_dues(stored, ticked_runs())
    return render(
        "confirm",
        dues=dues,
        total_pence=total_pence(dues),
        currency=currency_of(dues),
        confirmed=fingerprint(dues),
        why_not_by_api=paying.why_not_by_api(dues),
    )


@admin.post(f"{_BONUSES}/pay")
def prolific_pay(stored: StoredStudy) -> ResponseReturnValue:
    run_ids = ticked_runs()
    with Client() as client:
        payments = paying.pay(stored, run_ids, request.form["confirmed"], client)
    for payment in payments:
        if payment.state == "refused":
            flash(f"Not paid: {ledger.describe(payment)}. {payment.note}", "error")
        elif payment.state != "in_doubt":
            flash(f"Prolific accepted the payment of {ledger.describe(payment)}.", "success")
    if left := len(run_ids) - sum(payment.people for payment in payments):
        flash(f"We stopped there, so nothing was sent for the other {spell_people(left)}.", "warning")
    return to_overview()


@admin.post(f"{_BONUSES}/list")
def prolific_list(stored: StoredStudy) -> ResponseReturnValue:
    return _to_page_of(lists.make_list(stored, ticked_runs(), request.form["confirmed"]))


@admin.get(_PAYMENT)
def prolific_payment(stored: StoredStudy, number: int) -> str:
    payment = _find(stored, number)
    members = [one for one in take_roll(stored).people if one.paid and one.paid.payment_id == payment.id]
    return render(
        "payment",
        payment=payment,
        members=members,
        parts_to_paste=lists.parts_to_paste([Due(one, one.paid.pence) for one in members if one.paid]),
        release_at_ms=paying.may_be_released_at_ms(payment),
        now_ms=now_ms(),
    )


@admin.post(f"{_PAYMENT}/paid")
def prolific_mark_paid(stored: StoredStudy, number: int) -> ResponseReturnValue:
    payment = _find(stored, number)
    ledger.mark_paid(stored, payment)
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
    with Client() as client:
        found = paying.check(stored, payment, client)
    if payment.state == "paid":
        flash(f"Prolific shows the bonus for {spell_people(found.arrived)}.", "success")
    elif found.missing:
        flash(f"Prolific does not show the bonus for {spell_people(found.missing)} yet.", "warning")
    if found.erased:
        flash(f"We cannot look up {spell_people(found.erased)} whom you erased.", "warning")
    return _to_page_of(payment)


@admin.post(f"{_PAYMENT}/release")
def prolific_release(stored: StoredStudy, number: int) -> ResponseReturnValue:
    payment = _find(stored, number)
    with Client() as client:
        released = paying.release(stored, payment, client)
    if released:
        flash(f"The bonus never arrived for {spell_people(released)}, who can be paid again.", "success")
    else:
        flash("Prolific is missing no bonus that we can look up, so nobody was made payable.", "success")
    return _to_page_of(payment)


def _find(stored: StoredStudy, number: int) -> Payment:
    found = (payment for payment in ledger.payments(stored) if payment.id == number)
    return next(found, None) or abort(404, f"This study has no payment {number}.")


def _to_page_of(payment: Payment) -> ResponseReturnValue:
    return redirect(url_for("admin.prolific_payment", number=payment.id), 303)
