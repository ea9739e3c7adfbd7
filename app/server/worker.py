"""gunicorn's threaded worker, changed so that a stalled connection holds no thread.

Its own gives a connection a thread at the first byte, and no setting limits the wait for the rest. This one
gathers each request in the main loop, which waits on all connections at once.
"""

import re
import selectors
import socket
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from time import monotonic
from weakref import WeakSet

from gunicorn.http.message import Request
from gunicorn.workers.gthread import TConn, ThreadWorker

from app.participant.door import queueing
from app.server.lane import Lane
from app.storage.priority import note_serving
from app.studies.limits import MAX_REQUEST_BYTES

# Any participant's request fits, with its headers. The two limits bound the memory that waiting takes.
_MOST_GATHERED_BYTES = MAX_REQUEST_BYTES + 32 * 1024
_MOST_WAITING = 1000
_UPLOAD_THREADS = 4
_PLAYERS_THREADS = 4

_KEEP_ALIVE = Future[bool]()
_KEEP_ALIVE.set_result(True)

_LENGTH = re.compile(rb"\r\ncontent-length:[ \t]*0*(\d{1,18})", re.IGNORECASE)
_CHUNKED = re.compile(rb"\r\ntransfer-encoding:", re.IGNORECASE)


class GatheringWorker(ThreadWorker):  # type: ignore[misc]
    nr_conns: int

    def init_process(self) -> None:
        # A request that may not be whole yet is read on by one of these, and so keeps no click waiting.
        self._uploads = ThreadPoolExecutor(_UPLOAD_THREADS)
        self._uploading = WeakSet[TConn]()
        # As `pending_conns`, which each click would otherwise have to search.
        self._waiting = WeakSet[TConn]()
        super().init_process()

    def load_wsgi(self) -> None:
        super().load_wsgi()
        self._queueing = queueing(self.wsgi)
        # Threads of their own, so that a player's consent or ending never queues behind newcomers' pages.
        pass_on = partial(self._to_a_thread, ThreadPoolExecutor(_PLAYERS_THREADS))
        self._lane = Lane[TConn](self.wsgi, self.method_queue.defer, self._send, pass_on)

    def wait_for_and_dispatch_events(self, timeout: float) -> None:
        """Long work waits while this loop is awake, or it would take a turn at each read and write."""
        note_serving(self, False)
        ready = self.poller.select(timeout)
        note_serving(self, True)
        for key, _ in ready:
            key.data(key.fileobj)
        self._lane.go_on()

    def enqueue_req(self, conn: TConn) -> None:
        conn.init()
        if read_ahead := conn.parser.unreader.take_buffered():
            self._hand_over_if_whole(conn, bytearray(read_ahead))
        else:
            self._gather(conn, bytearray())

    def handle_request(self, request: Request, conn: TConn) -> bool:
        if conn in self._uploading:
            # To use the connection again, this thread would have to wait for a body that was refused unread.
            request.force_close()
        return bool(super().handle_request(request, conn))

    def finish_request(self, conn: TConn, outcome: Future[bool]) -> None:
        if not outcome.cancelled() and not outcome.exception() and outcome.result():
            super().finish_request(conn, outcome)
            return
        # Closing on unread bytes could lose the reply, and gunicorn's wait for them stops the main loop.
        with suppress(OSError):
            conn.sock.shutdown(socket.SHUT_WR)
        self._discard(conn)

    def murder_pending(self) -> None:
        """Called between turns of the main loop. It closes those that have waited for `keepalive` seconds."""
        while len(self.pending_conns) > (_MOST_WAITING if self.alive else 0):
            self._close(self.pending_conns[0])
        super().murder_pending()

    def _gather(self, conn: TConn, request: bytearray) -> None:
        if (received := _receive(conn)) is None:
            self._close(conn)
        else:
            request += received
            self._hand_over_if_whole(conn, request)

    def _hand_over_if_whole(self, conn: TConn, request: bytearray) -> None:
        head, blank_line, body = request.partition(b"\r\n\r\n")
        chunked, length = _CHUNKED.search(head), int(found[1]) if (found := _LENGTH.search(head)) else 0
        if blank_line and not chunked and len(body) >= length:
            self._stop_waiting(conn)
            if not (self.alive and len(body) == length and self._lane.take(conn, bytes(request))):
                self._to_a_thread(self.tpool, conn, bytes(request))
        elif (
            (blank_line and length > MAX_REQUEST_BYTES)
            or len(request) >= _MOST_GATHERED_BYTES
            or (chunked and body.endswith(b"\r\n\r\n"))
        ):
            self._stop_waiting(conn)
            self._uploading.add(conn)
            self._to_a_thread(self._uploads, conn, bytes(request))
        else:
            self._wait(conn, partial(self._gather, conn, request))

    def _to_a_thread(self, threads: ThreadPoolExecutor, conn: TConn, request: bytes) -> None:
        def handle(queued: float) -> bool:
            if threads is not self._uploads:
                self._queueing.note(monotonic() - queued)
            return bool(self.handle(conn))

        conn.parser.unreader.unread(request)
        self._finish_after(threads.submit(handle, monotonic()), conn)

    def _send(self, conn: TConn, reply: bytes) -> None:
        def send_the_rest() -> bool:
            conn.sock.setblocking(True)
            conn.sock.sendall(reply)
            return True

        with suppress(OSError):
            reply = reply[conn.sock.send(reply, socket.MSG_DONTWAIT) :]
        if reply:
            self._finish_after(self.tpool.submit(send_the_rest), conn)
        else:
            self.finish_request(conn, _KEEP_ALIVE)

    def _finish_after(self, outcome: Future[bool], conn: TConn) -> None:
        outcome.add_done_callback(partial(self.method_queue.defer, self.finish_request, conn))

    def _discard(self, conn: TConn) -> None:
        if _receive(conn) is None:
            self._close(conn)
        else:
            self._wait(conn, partial(self._discard, conn))

    def _wait(self, conn: TConn, when_readable: Callable[[], None]) -> None:
        """The time runs from the first wait, so a trickle of bytes does not extend it."""
        if conn not in self._waiting:
            self._waiting.add(conn)
            conn.set_timeout()
            self.pending_conns.append(conn)
            self.poller.register(conn.sock, selectors.EVENT_READ, lambda _: when_readable())

    def _stop_waiting(self, conn: TConn) -> None:
        if conn in self._waiting:
            self._waiting.remove(conn)
            self.pending_conns.remove(conn)
            self.poller.unregister(conn.sock)

    def _close(self, conn: TConn) -> None:
        self._stop_waiting(conn)
        self.nr_conns -= 1
        conn.close()


def _receive(conn: TConn) -> bytes | None:
    """What has arrived, which may be nothing, or None once the other side has gone."""
    try:
        return conn.sock.recv(65536, socket.MSG_DONTWAIT) or None
    except BlockingIOError:
        return b""
    except OSError:
        return None
