"""Participants first. A worker's threads share one interpreter, so long work steps aside for them.

benchmarks.shortcuts measures what this gains.
"""

import mmap
import threading
import time
from collections import deque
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
# So many requests a second, in any one worker, are a crowd.
_CROWD = 30
_PATIENT_WAIT_SECONDS = 0.06

_serving_participants: set[object] = set()
_own = threading.local()
_latest_requests = deque[float](maxlen=_CROWD)
# Forked workers share this memory, as they share the processor.
_crowded_until = memoryview(mmap.mmap(-1, 8)).cast("d")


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


def note_request() -> None:
    _latest_requests.append(now := time.monotonic())
    if len(_latest_requests) == _CROWD and _latest_requests[0] > now - 1:
        _crowded_until[0] = now + 1


def give_way(patient: bool = False) -> None:
    """Wait while this process is answering a participant. Long work calls it every few milliseconds.

    `patient` work, such as a download, also rests between its turns while a crowd is playing.
    """
    now = time.monotonic()
    if now < getattr(_own, "turn_ends", 0):
        return
    if patient and now < _crowded_until[0]:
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
