"""Participants first. A worker's threads share one interpreter, so long work steps aside for them.

Python is left to interrupt a thread at its usual pace, since each interruption makes two threads wait for a
core, and a crowd is slower for it. benchmarks.shortcuts measures what stepping aside gains.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

T = TypeVar("T")

_ITEMS_A_TURN = 100
# However busy the server is, long work gets a turn this often.
_LONGEST_WAIT_SECONDS = 0.03
_SHORTEST_TURN_SECONDS = 0.003

_serving_participants: set[object] = set()
_own = threading.local()


def with_priority(application: WSGIApplication, other_paths: tuple[str, ...]) -> WSGIApplication:
    """Any request is a participant's unless its path begins with one of `other_paths`."""

    def noting_participants(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        note_serving(threading.get_ident(), not environ["PATH_INFO"].startswith(other_paths))
        try:
            return application(environ, start_response)
        finally:
            note_serving(threading.get_ident(), False)

    return noting_participants


def note_serving(who: object, is_serving_participants: bool) -> None:
    (_serving_participants.add if is_serving_participants else _serving_participants.discard)(who)


def give_way() -> None:
    """Wait while this process is answering a participant. Long work calls it every few milliseconds."""
    if (now := time.monotonic()) < getattr(_own, "turn_ends", 0):
        return
    # A thread that has just woken needs the interpreter before it can say whom it serves.
    time.sleep(0)
    while _serving_participants and time.monotonic() < now + _LONGEST_WAIT_SECONDS:
        time.sleep(0.002)
    _own.turn_ends = time.monotonic() + _SHORTEST_TURN_SECONDS


class LongList(list[T]):
    """A list that gives way while it is gone through."""

    def __iter__(self) -> Iterator[T]:
        for first in range(0, len(self), _ITEMS_A_TURN):
            give_way()
            yield from self[first : first + _ITEMS_A_TURN]
