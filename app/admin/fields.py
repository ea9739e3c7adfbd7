"""Reading what a form or an address holds."""

from flask import request

from app.errors import UserError
from app.studies.limits import MAX_FILE_BYTES
from app.studies.loading import decode_study_file


def whole_number(field: str, label: str, least: int, most: int) -> int:
    text = request.values.get(field, "").strip()
    if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
        raise UserError(f"{label} must be a whole number from {least:,} to {most:,}.")
    return int(text)


def uploaded_study_file() -> tuple[str, str]:
    """Its name and its text."""
    if not (upload := request.files.get("file")):
        raise UserError("Choose a study file to upload.")
    return upload.filename or "", decode_study_file(upload.read(MAX_FILE_BYTES + 1))
