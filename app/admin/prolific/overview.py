"""The Prolific tab's first page, and loading statuses."""

from collections import Counter
from io import BytesIO
from pathlib import PurePosixPath

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from app.admin.blueprint import admin
from app.admin.jobs import payment as jobs
from app.admin.jobs import statuses as automatic
from app.admin.prolific.pages import render, to_overview
from app.analysis.reading.files import File
from app.errors import UserError
from app.prolific import dealt_with, ledger
from app.prolific.approval import approvable
from app.prolific.client import Client
from app.prolific.currency import currency_on_prolific
from app.prolific.dues import dues_in, spell_sum
from app.prolific.people import take_roll
from app.prolific.reconcile import approval_failure
from app.prolific.statuses import load_from_api, load_from_export
from app.runs.catalog import current_study
from app.storage.studies import StoredStudy


@admin.get("/studies/<study_name>/prolific")
def prolific(stored: StoredStudy) -> str:
    job = jobs.latest(stored)
    roll, payments, design = take_roll(stored), ledger.payments(stored), current_study(stored).design
    everyone_owed = dues_in(roll)
    dues = [due for due in everyone_owed if not due.hold]
    flagged, set_aside = dealt_with.sort_out(stored, roll)
    paid = [payment for payment in payments if payment.state in ("accepted", "paid")]
    submissions = [*roll.strangers, *(own for person in roll.people for own in person.submissions)]
    return render(
        "overview",
        job=job,
        roll=roll,
        statuses=Counter(submission.status for submission in submissions).most_common(),
        every_minutes=automatic.EVERY_MINUTES,
        loading_trouble=automatic.trouble(stored, roll.statuses_loaded_ms),
        mismatches=flagged,
        dealt_with=set_aside,
        approvable=approvable(roll),
        approval_failure=approval_failure,
        dues=dues,
        held=len(everyone_owed) - len(dues),
        owed=spell_sum(((due.pence, due.person.currency) for due in dues), design.pay.currency),
        paid=spell_sum(((payment.total_pence, payment.currency) for payment in paid), design.pay.currency),
        paid_people=sum(payment.people for payment in paid),
        unchecked_people=sum(payment.people for payment in paid if payment.state == "accepted"),
        payments=payments,
        entry=design.entry,
    )


@admin.post("/studies/<study_name>/prolific/sync")
def prolific_sync(stored: StoredStudy) -> ResponseReturnValue:
    ours = current_study(stored).design.pay.currency
    with Client() as client:
        loaded = load_from_api(stored, client)
        theirs = currency_on_prolific(ours, loaded.studies, client)
    flash(f"Loaded {loaded}.", "success")
    if theirs not in (None, ours):
        flash(f"Prolific pays this study in {theirs}, but pay.currency in the study file is {ours}.", "error")
    if loaded.unknown_studies:
        flash(f"Your Prolific account has no study {' or '.join(loaded.unknown_studies)}.", "warning")
    return to_overview()


@admin.post("/studies/<study_name>/prolific/upload")
def prolific_upload(stored: StoredStudy) -> ResponseReturnValue:
    upload = request.files.get("export")
    if upload is None or not upload.filename:
        raise UserError("Choose the demographic export that you downloaded from Prolific.")
    content = upload.read()
    file = File(PurePosixPath(upload.filename[-100:]), len(content), lambda: BytesIO(content))
    flash(f"Loaded {load_from_export(stored, file)}.", "success")
    return to_overview()


@admin.post("/studies/<study_name>/prolific/mismatches/<any(mark, flag):action>")
def prolific_mismatches(stored: StoredStudy, action: str) -> ResponseReturnValue:
    change = dealt_with.mark if action == "mark" else dealt_with.flag_again
    change(stored, set(request.form.getlist("mismatch")))
    return redirect(url_for("admin.prolific", _anchor="mismatches"), 303)
