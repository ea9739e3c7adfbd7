"""The Launch tab: opening and closing, places, and what Prolific must be told."""

from flask import flash, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts import audit
from app.admin import checklist
from app.admin.blueprint import admin, back
from app.admin.fields import whole_number
from app.errors import UserError
from app.runs.balance import places_taken
from app.runs.catalog import current_study
from app.runs.clock import now_ms
from app.storage.database import db
from app.storage.studies import StoredStudy, StudyStatus

MAX_PLACES = 1_000_000

_CHANGES: dict[str, tuple[StudyStatus, str]] = {
    "open": ("open", "opened"),
    "paused": ("paused", "paused"),
    "closed": ("closed", "closed"),
}


@admin.get("/studies/<study_name>/launch")
def launch(stored: StoredStudy) -> str:
    study = current_study(stored)
    return render_template(
        "admin/launch.html",
        study=study,
        checks=checklist.checklist(stored, study),
        taken=places_taken(db.session.connection(), stored.id, "live", study, now_ms()),
        study_link=checklist.study_link(stored),
        prolific_link=checklist.prolific_link(stored),
        endings={
            checklist.ENDINGS[status]: getattr(study.design.endings, status)
            for status in checklist.possible_endings(study)
        },
        max_places=MAX_PLACES,
    )


@admin.post("/studies/<study_name>/status")
def set_status(stored: StoredStudy) -> ResponseReturnValue:
    if (change := _CHANGES.get(request.form.get("status", ""))) is None:
        raise UserError("A study can be open, paused or closed.")
    stored.status, done = change
    checks = checklist.checklist(stored, current_study(stored)) if stored.status == "open" else []
    warnings = "; ".join(check.heading for check in checks if not check.passed)
    audit.record(f"{done} the study", stored.name, warnings and f"Despite: {warnings}")
    flash(f"The study is {stored.status}.", "success")
    return back()


@admin.post("/studies/<study_name>/places")
def set_places(stored: StoredStudy) -> ResponseReturnValue:
    stored.places = {
        condition: whole_number(f"places.{condition}", f"The places in {condition}", 0, MAX_PLACES)
        for condition in current_study(stored).timelines
        if request.form.get(f"places.{condition}", "").strip()
    }
    limits = ", ".join(f"{condition} {places}" for condition, places in stored.places.items()) or "no limit"
    audit.record("set the places", stored.name, limits)
    flash(f"Places: {limits}.", "success")
    return back()
