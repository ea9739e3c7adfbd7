"""Participants first. A worker's threads share one interpreter, so long work steps aside for them.

benchmarks.shortcuts measures what this gains.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

T = TypeVar("T")

THREAD_TURN_SECONDS = 0.0001
"""For `sys.setswitchinterval`. A thread gives up the interpreter at each read and write, often while it holds
the database's lock. Beside a busy thread it waits this long to get it back, and Python's own is 5 ms."""

_ITEMS_A_TURN = 100
# However busy the server is, long work gets a turn this often.
_LONGEST_WAIT_SECONDS = 0.03
_SHORTEST_TURN_SECONDS = 0.003
# A participant who queued for this long is a sign that the processor is running out.
_STRAINED_QUEUE_SECONDS = 0.035
_STRAIN_LASTS_SECONDS = 1
_PATIENT_WAIT_SECONDS = 0.2

_serving_participants: set[object] = set()
_own = threading.local()
_strained_until = 0.0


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


def note_queued(seconds: float) -> None:
    global _strained_until
    if seconds > _STRAINED_QUEUE_SECONDS:
        _strained_until = time.monotonic() + _STRAIN_LASTS_SECONDS


def give_way(patient: bool = False) -> None:
    """Wait while this process is answering a participant. Long work calls it every few milliseconds.

    `patient` work, such as a download, all but stops while participants are queueing.
    """
    now = time.monotonic()
    if now < getattr(_own, "turn_ends", 0):
        return
    if patient and now < _strained_until:
        time.sleep(_PATIENT_WAIT_SECONDS)
    elif not _serving_participants:
        return
    while _serving_participants and time.monotonic() < now + _LONGEST_WAIT_SECONDS:
        time.sleep(0.002)
    _own.turn_ends = time.monotonic() + _SHORTEST_TURN_SECONDS


class LongList(list[T]):
    """A list that gives way while it is gone through."""

    def __iter__(self) -> Iterator[T]:
        for first in range(0, len(self), _ITEMS_A_TURN):
            give_way()
            yield from self[first : first + _ITEMS_A_TURN]
