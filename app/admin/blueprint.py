"""The blueprint, and what holds for every page on it.

A route is behind sign-in unless it is named in `_OPEN_TO_STRANGERS`, and a POST needs the form's token.
A route's `<study_name>` becomes `g.study` and is passed to the view as `stored`.
A `UserError` from a POST is shown on the page that the form was on.
"""

from typing import Any
from urllib.parse import urlsplit

from flask import (
    Blueprint,
    Response,
    abort,
    current_app,
    flash,
    g,
    redirect,
    render_template,
    request,
    url_for,
)
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf, validate_csrf
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from wtforms import ValidationError

from app.accounts.access import signed_in_user
from app.errors import UserError
from app.runs.catalog import find_study
from app.storage.database import database_name, db

admin = Blueprint("admin", __name__, url_prefix="/admin")

MAX_UPLOAD_BYTES = 20 * 2**20

_OPEN_TO_STRANGERS = ("admin.sign_in", "admin.sign_in_by_link")
_MAX_STRANGER_BYTES = 16 * 2**10
_READING = ("GET", "HEAD", "OPTIONS")


@admin.before_request
def _guard() -> ResponseReturnValue | None:
    g.user = signed_in_user()
    if g.user is None and request.endpoint not in _OPEN_TO_STRANGERS:
        wanted = request.full_path.rstrip("?") if request.method == "GET" else None
        return redirect(url_for("admin.sign_in", next=wanted))
    request.max_content_length = MAX_UPLOAD_BYTES if g.user else _MAX_STRANGER_BYTES
    request.max_form_memory_size = request.max_content_length
    if request.method not in _READING:
        _check_form_token()
    if any("\0" in value for values in request.values.listvalues() for value in values):
        abort(400, "The text holds a NUL character, which cannot be stored.")
    if request.view_args and (name := request.view_args.pop("study_name", None)):
        g.study = request.view_args["stored"] = find_study(name) or abort(404, f"There is no study {name}.")
    return None


def _check_form_token() -> None:
    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError:
        abort(400, "The form is out of date, so nothing was changed. Go back, reload the page and try again.")


@admin.url_defaults
def _stay_in_study(endpoint: str, values: dict[str, Any]) -> None:
    """Within a study's pages, `url_for` needs no `study_name`."""
    if "study" in g and current_app.url_map.is_endpoint_expecting(endpoint, "study_name"):
        values.setdefault("study_name", g.study.name)


@admin.context_processor
def _for_every_page() -> dict[str, Any]:
    return {"csrf_token": generate_csrf, "database_name": database_name, "stored": g.get("study")}


@admin.after_request
def _tell_own_pages_the_referrer(response: Response) -> Response:
    response.headers["Referrer-Policy"] = "same-origin"
    return response


def own_page(address: str | None) -> str:
    """The path and query of `address` if it is a page of the dashboard, or else the first page."""
    try:
        parts = urlsplit(address or "")
    except ValueError:
        return url_for("admin.home")
    if not parts.path.startswith(url_for("admin.home")):
        return url_for("admin.home")
    return parts.path + (f"?{parts.query}" if parts.query else "")


def back() -> ResponseReturnValue:
    """To the page that the form was on."""
    if request.referrer is None and "study" in g:
        return redirect(url_for("admin.watch"), 303)
    return redirect(_nearest_readable(own_page(request.referrer)), 303)


def _nearest_readable(page: str) -> str:
    """A page that a POST drew cannot be fetched again, so the one above it stands in."""
    path, routes = urlsplit(page).path, current_app.url_map.bind("")
    if routes.test(path.removeprefix(request.script_root), "GET"):
        return page
    return own_page(path.rpartition("/")[0])


@admin.errorhandler(UserError)
def _show_mistake(error: UserError) -> ResponseReturnValue:
    db.session.rollback()
    if request.method in _READING:
        return render_template("admin/error.html", heading="That cannot be shown", message=str(error)), 400
    flash(str(error), "error")
    return back()


@admin.errorhandler(HTTPException)
def _show_refusal(error: HTTPException) -> ResponseReturnValue:
    message = error.description
    if isinstance(error, RequestEntityTooLarge):
        message = f"That is too large. An upload may be at most {MAX_UPLOAD_BYTES // 2**20} MB."
    return render_template("admin/error.html", heading=error.name, message=message), error.code or 500
