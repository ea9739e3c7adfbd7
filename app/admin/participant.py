"""One participant's page, and excluding or erasing them."""

import re
from typing import Any

from flask import abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import audit
from app.admin import history
from app.admin.blueprint import admin
from app.admin.monitor.measures import stroop_means
from app.admin.monitor.runs import STANDINGS, summaries
from app.errors import UserError
from app.prolific.ledger import MAYBE_UNPAID, STATE_NAMES
from app.prolific.people import take_roll
from app.runs.catalog import study_at
from app.runs.removal import erase_run
from app.storage.database import db
from app.storage.runs import Run, TrialRow
from app.storage.studies import StoredStudy, StudyVersion

MAX_REASON_CHARACTERS = 500
_MAX_INTERRUPTIONS_SHOWN = 200
_PAGE = "/studies/<study_name>/participants/<participant>"


@admin.get(_PAGE)
def participant(stored: StoredStudy, participant: str) -> str:
    run = _find(stored, participant)
    [summary] = summaries(stored, Run.id == run.id)
    person = next((one for one in take_roll(stored).people if one.run.id == run.id), None)
    return render_template(
        "admin/participant.html",
        run=run,
        summary=summary,
        standing_names=STANDINGS,
        version=db.session.get_one(StudyVersion, run.version_id).number,
        answers=history.answers(run, summary.study.timeline(run.condition)),
        interruptions=history.interruptions(run, _MAX_INTERRUPTIONS_SHOWN),
        most_interruptions=_MAX_INTERRUPTIONS_SHOWN,
        trials=history.trials(run),
        stroop=stroop_means([summary]),
        person=person,
        state_names=STATE_NAMES,
        maybe_unpaid=MAYBE_UNPAID,
        max_reason=MAX_REASON_CHARACTERS,
    )


@admin.get(f"{_PAGE}/trials/<int(max=1000000):seq>")
def replay(stored: StoredStudy, participant: str, seq: int) -> dict[str, Any]:
    run = _find(stored, participant)
    trial = db.session.get(TrialRow, (run.id, seq)) or abort(404, "There is no such trial.")
    return {
        "board": study_at(run.version_id).boards[trial.details["environment"]].drawing,
        "rewards": trial.details["rewards"],
        "moves_reveal": trial.details["moves_reveal"],
        "actions": history.actions(trial),
    }


@admin.post(f"{_PAGE}/exclude")
def exclude(stored: StoredStudy, participant: str) -> ResponseReturnValue:
    run, reason = _find(stored, participant), " ".join(request.form.get("reason", "").split())
    if not 0 < len(reason) <= MAX_REASON_CHARACTERS:
        raise UserError(f"Give a reason for excluding them, in up to {MAX_REASON_CHARACTERS} characters.")
    run.exclusion_reason = reason
    # The reason stays with the run, so that erasing the run erases it too.
    audit.record("excluded", stored.name, run.participant)
    flash(f"{run.participant} is marked as excluded. Their data is kept, and their place is free.", "success")
    return redirect(url_for(".participant", participant=run.participant), 303)


@admin.post(f"{_PAGE}/include")
def include(stored: StoredStudy, participant: str) -> ResponseReturnValue:
    run = _find(stored, participant)
    run.exclusion_reason = None
    audit.record("included again", stored.name, run.participant)
    flash(f"{run.participant} is included again.", "success")
    return redirect(url_for(".participant", participant=run.participant), 303)


@admin.post(f"{_PAGE}/erase")
def erase(stored: StoredStudy, participant: str) -> ResponseReturnValue:
    run = _find(stored, participant)
    name, mode = run.participant, run.mode
    if request.form.get("confirm", "").strip().lower() != name:
        raise UserError(f"Nothing was erased. To confirm, type {name}.")
    left_no_trace = erase_run(run)
    audit.record("erased", stored.name, name)
    flash(f"Erased {name}. Exports and backups that were made earlier still hold their data.", "success")
    if not left_no_trace:
        flash("An export or backup is under way. The last copy on disk goes when it has ended.", "warning")
    return redirect(url_for(".participants", mode=mode), 303)


def _find(stored: StoredStudy, participant: str) -> Run:
    number = re.fullmatch(r"p([0-9]{1,9})", participant)
    run = db.session.get(Run, int(number[1])) if number else None
    if run is None or run.study_id != stored.id:
        abort(404, f"{stored.name} has no participant {participant}. They may have been erased.")
    return run
