"""The participant's API. docs/protocol.md describes it."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from flask import Blueprint, Response, current_app, g, render_template, request
from jinja2 import Environment, Template
from pydantic_core import to_json
from sqlalchemy import Connection
from werkzeug.exceptions import RequestEntityTooLarge

from app.language import Phrase, phrase
from app.participant.language import page_language
from app.plugins import PluginError
from app.prolific.entrants import note_consent
from app.runs import log
from app.runs.batch import Batch
from app.storage.database import UNAVAILABLE
from app.studies.limits import MAX_REQUEST_BYTES
from app.studies.steps.events import Refusal

api = Blueprint("participant_api", __name__, url_prefix="/run/<token>")

_STATUS = {"malformed": 400, "may_not_skip": 403, "unknown_run": 404, "too_large": 413, "illegal": 422}
_CONFLICT = 409


@api.get("/state")
def state(token: str) -> Response:
    try:
        return _reply(state_reply(token))
    except Refusal as refusal:
        return _refuse(token, refusal)


@api.post("/events")
def events(token: str) -> Response:
    try:
        batch = Batch.parse(_body())
        return _reply(_acknowledged(batch, log.append(token, batch, note_consent)))
    except Refusal as refusal:
        return _refuse(token, refusal)


def state_reply(token: str) -> dict[str, Any]:
    return _described(log.position(token))


def events_together(connection: Connection, bodies: dict[str, bytes]) -> dict[str, bytes]:
    """By token, what `events` would reply, for those that `log.append_together` takes."""
    batches = {}
    for token, body in bodies.items():
        with suppress(Refusal):
            batches[token] = Batch.parse(body)
    stored = log.append_together(connection, batches)
    return {token: to_json(_acknowledged(batches[token], position)) for token, position in stored.items()}


def unavailable(error: Exception) -> Response:
    """The browser keeps its events, and tries again."""
    what = "A plug-in" if isinstance(error, PluginError) else "The database"
    current_app.logger.error("%s is unavailable: %s", what, getattr(error, "orig", error))
    return _reply(
        {"error": {"code": "unavailable", "message": "Nothing could be stored. Please try again."}}, 503
    )


for _error in (*UNAVAILABLE, PluginError):
    api.register_error_handler(_error, unavailable)


def _body() -> bytes:
    # A chunked body is cut off at the limit without a word, so one byte more is let in.
    request.max_content_length = MAX_REQUEST_BYTES + 1
    with suppress(RequestEntityTooLarge):
        if len(body := request.get_data()) <= MAX_REQUEST_BYTES:
            return body
    raise Refusal("too_large", f"A request may be at most {MAX_REQUEST_BYTES // 1024} KB.")


def _refuse(token: str, refusal: Refusal) -> Response:
    try:
        catch_up = state_reply(token)
    except Refusal as unknown_run:
        catch_up, refusal = {}, unknown_run
    error = {"code": refusal.code, "message": _explanation(refusal)}
    return _reply({"error": error, **catch_up}, _STATUS.get(refusal.code, _CONFLICT))


def _explanation(refusal: Refusal) -> str:
    """The protocol's own refusals are in English, and a stale page may show one."""
    language, message = page_language(), refusal.args[0]
    if language.base != "en" and refusal.code != "illegal" and not isinstance(message, Phrase):
        message = phrase("page.refused", "That could not be saved. Please try again.")
    return str(language.text(message))


def _acknowledged(batch: Batch, position: log.Position) -> dict[str, Any]:
    return _described(position) | {"stored_through": batch.events[-1].seq}


def _described(position: log.Position) -> dict[str, Any]:
    view, screen = position.view.fields, position.view.screen
    if screen:
        template = (
            _compiled(current_app.jinja_env, source)
            if (source := position.view.source)
            else f"steps/{screen.template}.html"
        )
        # Several runs' screens may be drawn in one request.
        language = g.language = position.view.language
        context = {name: language.text(value) for name, value in screen.context.items()}
        html = render_template(template, preview=position.preview, **context)
        view |= {"html": html, "setup": screen.setup}
    return {"next_seq": position.next_seq, "view": view}


@lru_cache(maxsize=256)
def _compiled(environment: Environment, source: str) -> Template:
    return environment.from_string(source)


def _reply(body: dict[str, Any], status: int = 200) -> Response:
    return Response(to_json(body), status, content_type="application/json")
