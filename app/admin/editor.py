"""Editing a study's file. Whatever goes wrong, the text comes back as it was typed."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import audit
from app.admin.blueprint import admin
from app.admin.fields import uploaded_study_file
from app.admin.jobs.solving import solve_and_save
from app.errors import UserError
from app.runs.catalog import latest_version
from app.storage.studies import StoredStudy
from app.studies.faults import Fault, StudyFaults
from app.studies.lines import key_lines
from app.studies.loading import PRESETS, StudyFile, parse_study_file, preset_text


@admin.get("/studies/<study_name>/edit")
def edit(stored: StoredStudy) -> str:
    return _editor(stored, latest_version(stored).text)


@admin.post("/studies/<study_name>/edit/file")
def edit_uploaded(stored: StoredStudy) -> str:
    _, text = uploaded_study_file()
    return _editor(stored, text, notice="This is the file that you uploaded. It is not saved yet.")


@admin.post("/studies/<study_name>/edit")
def save(stored: StoredStudy) -> ResponseReturnValue:
    text, before = _typed_text(), latest_version(stored).number
    if request.form.get("version", before, type=int) != before:
        notice = (
            f"Someone saved version {before} while you were editing. Save again to replace it with yours."
        )
        return _editor(stored, text, notice), 409
    try:
        saved = solve_and_save(_parsed(text, stored))
    except UserError as error:
        cause = "mend the faults first" if isinstance(error, StudyFaults) else error
        return _editor(stored, text, f"Not saved: {cause}."), 422
    if saved.number == before:
        flash("Nothing had changed.", "success")
    else:
        audit.record("edited the study", stored.name, f"version {saved.number}")
        flash(f"Saved as version {saved.number}. Anyone who has begun keeps their own version.", "success")
    return redirect(url_for(".design"), 303)


@admin.post("/studies/<study_name>/check")
@admin.post("/new/check", endpoint="check_new")
def check(stored: StoredStudy | None = None) -> str:
    """The part of the editor that lists the faults, for text that is still being typed."""
    return render_template("admin/faults.html", **_verdict(_typed_text(), stored))


def _typed_text() -> str:
    return request.form.get("text", "").replace("\r\n", "\n")


def _parsed(text: str, stored: StoredStudy | None) -> StudyFile:
    file = parse_study_file(text, stored.name if stored else request.form.get("name", ""))
    if stored and file.study.name != stored.name:
        cause = f'the name is part of the link, so it must stay "{stored.name}"'
        raise StudyFaults([Fault(("name",), cause, line=key_lines(text).get(("name",)))])
    return file


def _verdict(text: str, stored: StoredStudy | None) -> dict[str, object]:
    try:
        file = _parsed(text, stored)
    except StudyFaults as error:
        return {"faults": error.faults}
    return {"faults": file.warnings, "checked": file.study}


def _editor(stored: StoredStudy, text: str, notice: str | None = None) -> str:
    return render_template(
        "admin/edit.html",
        text=text,
        version=latest_version(stored).number,
        notice=notice,
        presets={name: preset_text(name) for name in PRESETS},
        **_verdict(text, stored),
    )
