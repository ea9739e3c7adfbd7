"""The fast lane, in which one thread stores all the clicks that are waiting with one commit.

With a thread for each, clicks spend a busy server's time handing the interpreter and the database's lock to
one another. The lane takes only plain clicks that succeed, and the page's files. The application answers all
other requests.
"""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic
from typing import Generic, NamedTuple, TypeVar

from flask import Flask
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from app.participant.api import events_together
from app.participant.assets import asset_url, page_files
from app.participant.door import queueing
from app.server import SECURITY_HEADERS
from app.storage.database import brief_connection
from app.storage.priority import note_serving

C = TypeVar("C")

_MOST_AT_ONCE = 50
_LARGEST_REQUEST_BYTES = 16 * 1024
# Headers of the simplest form, of which none bears on how a request is read or answered.
_PLAIN = (
    r"(?i:(?!content-length|transfer-encoding|expect|connection: (?!keep-alive\r))[a-z0-9-]+: [ -~]*\r\n)*"
)
_CLICK = rf"/run/([\w-]+)/events HTTP/1\.1\r\n{_PLAIN}(?i:content-length): \d+\r\n{_PLAIN}\r\n"
_FILE = rf"(/static/\S+) HTTP/1\.1\r\n{_PLAIN}(?i:accept-encoding): gzip(?:,[ -~]*)?\r\n{_PLAIN}\r\n"
_JSON = (("Content-Type", "application/json"), *SECURITY_HEADERS)


class _Click(NamedTuple, Generic[C]):
    connection: C
    request: bytes
    body: bytes
    arrived: float


class Lane(Generic[C]):
    """It belongs to a worker's main loop, in which `defer` has a function called."""

    def __init__(
        self,
        app: Flask,
        defer: Callable[..., None],
        send: Callable[[C, bytes], None],
        pass_on: Callable[[C, bytes], None],
    ) -> None:
        self._app, self._defer, self._send, self._pass_on = app, defer, send, pass_on
        root = re.escape(app.config["APPLICATION_ROOT"].rstrip("/"))
        self._click = re.compile(f"POST (?:{root})?{_CLICK}".encode())
        self._file = re.compile(f"GET (?:{root})?{_FILE}".encode())
        self._files: dict[bytes, bytes] = app.extensions.get("mouselab.ready_files", {})
        # Templates need a request, though only to make addresses.
        self._environ = app.test_request_context().request.environ
        self._thread = ThreadPoolExecutor(1)
        # Kept, since any other request's rollback makes PostgreSQL's driver forget its prepared statements.
        self._database: Connection | None = None
        self._queueing = queueing(app)
        self._waiting: dict[str, _Click[C]] = {}
        self._is_free = True

    def take(self, connection: C, request: bytes) -> bool:
        """`request` is exactly one, and whole. If it is taken, it comes back by `send` or by `pass_on`."""
        if len(request) > _LARGEST_REQUEST_BYTES:
            return False
        if (found := self._file.fullmatch(request)) and (reply := self._files.get(found[1])):
            self._send(connection, reply)
            return True
        found = self._click.match(request)
        if not found or (token := found[1].decode()) in self._waiting:
            return False
        self._waiting[token] = _Click(connection, request, request[found.end() :], monotonic())
        return True

    def go_on(self) -> None:
        """Called after each turn of the main loop."""
        if self._waiting and self._is_free:
            self._is_free = False
            clicks = {token: self._waiting.pop(token) for token in list(self._waiting)[:_MOST_AT_ONCE]}
            note_serving(self, True)
            self._thread.submit(self._store, clicks)

    def disconnect(self) -> None:
        """The next turn connects again."""
        database, self._database = self._database, None
        if database:
            with suppress(SQLAlchemyError):
                database.close()

    def _store(self, clicks: dict[str, _Click[C]]) -> None:
        began = monotonic()
        for click in clicks.values():
            self._queueing.note(began - click.arrived)
        try:
            with self._app.request_context(dict(self._environ)):
                self._database = self._database or brief_connection()
                bodies = {token: click.body for token, click in clicks.items()}
                replies = events_together(self._database, bodies)
        except Exception:
            # The application will meet the same fault with the request that caused it, and report it.
            replies = {}
            self.disconnect()
        self._defer(self._answer, clicks, replies)

    def _answer(self, clicks: dict[str, _Click[C]], replies: dict[str, bytes]) -> None:
        for token, click in clicks.items():
            if reply := replies.get(token):
                self._send(click.connection, _ok([("Content-Length", str(len(reply))), *_JSON], reply))
            else:
                self._pass_on(click.connection, click.request)
        self._is_free = True
        note_serving(self, False)


def prepare_files(app: Flask) -> None:
    """Keep the application's replies for the page's files. Each newcomer asks for dozens of them."""
    root, client = app.config["APPLICATION_ROOT"].rstrip("/"), app.test_client()
    with app.test_request_context():
        paths = [asset_url(name).removeprefix(root) for name in page_files().contents]
    replies = {path: client.get(path, headers={"Accept-Encoding": "gzip"}) for path in paths}
    app.extensions["mouselab.ready_files"] = {
        path.encode(): _ok(reply.headers.items(), reply.data)
        for path, reply in replies.items()
        if reply.status_code == 200
    }


def _ok(headers: Iterable[tuple[str, str]], body: bytes) -> bytes:
    lines = "".join([f"{name}: {value}\r\n" for name, value in headers])
    return f"HTTP/1.1 200 OK\r\n{lines}\r\n".encode() + body
