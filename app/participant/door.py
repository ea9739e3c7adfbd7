"""The door, at which newcomers wait while the server is too busy for those who are already playing."""

import math
import random
import re
from collections import deque
from dataclasses import dataclass, field
from time import monotonic

from flask import Flask, abort, current_app, g, make_response, render_template, request
from werkzeug.urls import iri_to_uri

from app.runs.catalog import current_study
from app.runs.clock import now_ms
from app.runs.visits import count_visit
from app.storage.studies import StoredStudy

LONGEST_WAIT_SECONDS = 60
"""Prolific's signed links last for two minutes, and must still be valid after it."""

_SECONDS_BETWEEN_TRIES = (4, 10)
_RECENT_SECONDS = 3
# Fewer requests than this are no crowd, so if they are slow, holding newcomers back would not help.
_FEWEST_REQUESTS = 100
_LONG_QUEUE_SECONDS = 0.04
_MOST_SHARE_LONG = 0.1
# Those who have waited would overload the server again at once, so the door opens by degrees.
_FIRST_ADMISSIONS_A_SECOND = 3
_DOUBLING_SECONDS = 15
_OPENING_SECONDS = 90
# It needs no signature, since all that it could win is a shorter wait.
_TICKET = re.compile(r"&?waiting_since=(\d{1,15})$")


@dataclass
class Queueing:
    """How long participants' latest requests waited before this process could begin on them."""

    _latest: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=2000))
    _admitted: deque[float] = field(default_factory=lambda: deque(maxlen=200))
    _last_overloaded: float = -math.inf

    def note(self, seconds: float) -> None:
        self._latest.append((monotonic(), seconds))

    def is_overloaded(self) -> bool:
        since = monotonic() - _RECENT_SECONDS
        long = [seconds > _LONG_QUEUE_SECONDS for moment, seconds in self._latest.copy() if moment > since]
        return len(long) >= _FEWEST_REQUESTS and sum(long) > _MOST_SHARE_LONG * len(long)

    def admit(self) -> bool:
        """Whether there is room for one more newcomer, who is then counted."""
        now = monotonic()
        if self.is_overloaded():
            self._last_overloaded = now
            return False
        if (calm_seconds := now - self._last_overloaded) < _OPENING_SECONDS:
            allowed = _FIRST_ADMISSIONS_A_SECOND * 2 ** (calm_seconds / _DOUBLING_SECONDS)
            if sum(moment > now - 1 for moment in self._admitted.copy()) >= allowed:
                return False
        self._admitted.append(now)
        return True


def queueing(app: Flask) -> Queueing:
    own: Queueing = app.extensions.setdefault("mouselab.queueing", Queueing())
    return own


def own_query() -> str:
    """The link's query, without what the door has added."""
    return _TICKET.sub("", request.query_string.decode(errors="replace"))


def hold_if_overloaded(stored: StoredStudy, is_counted: bool = True) -> None:
    """Answer a newcomer with a page that tries their link again. A form's request could not be repeated."""
    if request.method != "GET" or queueing(current_app).admit():
        return
    now, ticket = now_ms(), _TICKET.search(request.query_string.decode(errors="replace"))
    since_ms = min(now, int(ticket[1])) if ticket else now
    if (seconds_left := LONGEST_WAIT_SECONDS - (now - since_ms) // 1000) <= 0:
        return
    if is_counted and not ticket:
        count_visit(stored, "held")
    seconds = min(seconds_left, random.randint(*_SECONDS_BETWEEN_TRIES))
    again = iri_to_uri(f"?{own_query()}&waiting_since={since_ms}")
    g.language = current_study(stored).language
    page = render_template("participant/door.html")
    abort(make_response(page, 503, {"Refresh": f"{seconds}; url={again}", "Retry-After": str(seconds)}))
