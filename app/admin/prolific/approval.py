"""Approving finishers."""

from flask import flash
from flask.typing import ResponseReturnValue

from app.admin.blueprint import admin
from app.admin.prolific.pages import render, ticked_runs, to_overview
from app.prolific.approval import approvable, approve
from app.prolific.client import Client
from app.prolific.dues import spell_people
from app.prolific.people import take_roll
from app.prolific.reconcile import mismatches_in
from app.storage.studies import StoredStudy


@admin.get("/studies/<study_name>/prolific/approve")
def prolific_approvable(stored: StoredStudy) -> str:
    roll = take_roll(stored)
    flags: dict[int | None, list[str]] = {}
    for mismatch in mismatches_in(roll):
        flags.setdefault(mismatch.run_id, []).append(mismatch.heading)
    flagged_first = sorted(approvable(roll), key=lambda person: person.run.id not in flags)
    return render("approve", approvable=flagged_first, flags=flags)


@admin.post("/studies/<study_name>/prolific/approve")
def prolific_approve(stored: StoredStudy) -> ResponseReturnValue:
    with Client() as client:
        result = approve(stored, ticked_runs(), client)
    if result.asked:
        later = "It may take a few minutes to show in the statuses."
        flash(f"Asked Prolific to approve {spell_people(result.asked)}. {later}", "success")
    if result.no_longer_waiting:
        flash(f"Left out {spell_people(result.no_longer_waiting)} no longer awaiting review.", "warning")
    if result.trouble:
        unpaid = f"Not approved: {spell_people(result.refused)}. " if result.refused else ""
        flash(unpaid + result.trouble, "error")
    return to_overview()
