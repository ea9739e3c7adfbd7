"""What belongs to no one study: accounts, API tokens and the log."""

from flask import abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import access, audit, tokens, users
from app.accounts.throttle import try_password
from app.admin.blueprint import admin
from app.admin.fields import whole_number
from app.errors import UserError
from app.storage.studies import StoredStudy

_LOG_PAGE = 100


@admin.get("/log")
@admin.get("/studies/<study_name>/log", endpoint="study_log")
def log(stored: StoredStudy | None = None) -> str:
    before = whole_number("before", "The entry's number", 1, 2**31 - 1) if "before" in request.args else None
    entries = audit.entries(stored.name if stored else None, before, _LOG_PAGE + 1)
    return render_template("admin/log.html", entries=entries[:_LOG_PAGE], has_older=len(entries) > _LOG_PAGE)


@admin.get("/accounts")
def accounts() -> str:
    return _accounts()


@admin.post("/accounts/password")
def change_password() -> ResponseReturnValue:
    if g.user.password_hash and not try_password(g.user.name, request.form.get("current", "")):
        raise UserError("That is not your current password.")
    users.set_password(g.user, request.form.get("password", ""))
    access.sign_in(g.user)
    return _done("Your password is changed, and other browsers are signed out.")


@admin.post("/accounts/users")
def add_user() -> ResponseReturnValue:
    user = users.add_user(request.form.get("name", ""), request.form.get("password", ""))
    return _done(f"Added {user.name}.")


@admin.post("/accounts/users/remove")
def remove_user() -> ResponseReturnValue:
    user = users.require_user(request.form.get("name", ""))
    if user.id == g.user.id:
        raise UserError("You cannot remove your own account.")
    users.remove_user(user)
    return _done(f"Removed {user.name}.")


@admin.post("/accounts/tokens")
def create_token() -> str:
    """No redirect, which would have to carry the token in the session's cookie."""
    return _accounts(new_token=tokens.create_token(request.form.get("label", "")))


@admin.post("/accounts/tokens/<int:token_id>/revoke")
def revoke_token(token_id: int) -> ResponseReturnValue:
    valid = {token.id: token for token in tokens.valid_tokens()}
    token = valid.get(token_id) or abort(404, "There is no such token, or it is already revoked.")
    tokens.revoke_token(token)
    return _done(f"Revoked {token.label}.")


def _accounts(new_token: str | None = None) -> str:
    return render_template(
        "admin/accounts.html",
        users=users.all_users(),
        tokens=tokens.valid_tokens(),
        new_token=new_token,
        shortest=users.MIN_PASSWORD_CHARACTERS,
    )


def _done(message: str) -> ResponseReturnValue:
    flash(message, "success")
    return redirect(url_for(".accounts"), 303)
