"""Ways for a bot's requests to reach a server."""

import io
import random
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from urllib.parse import unquote
from wsgiref.types import WSGIApplication

if TYPE_CHECKING:
    from ssl import SSLContext

_TIMEOUT_SECONDS = 30
_FIRST_RETRY_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 5


class Reply(NamedTuple):
    status: int
    body: bytes
    location: str = ""


class NoReply(Exception):
    """The request may or may not have arrived."""


Transport = Callable[[str, bytes | None], Reply]
"""Takes a path with its query, and a JSON body to POST or None to GET. May raise `NoReply`."""


@dataclass(frozen=True)
class InProcess:
    app: WSGIApplication

    def __call__(self, path: str, body: bytes | None) -> Reply:
        # A simulation makes hundreds of requests a participant, so it skips a test client's overhead.
        route, _, query = path.partition("?")
        environ = {
            "REQUEST_METHOD": "GET" if body is None else "POST",
            "PATH_INFO": unquote(route),
            "QUERY_STRING": query,
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(body or b"")),
            "SERVER_NAME": "localhost",
            "SERVER_PORT": "80",
            "REMOTE_ADDR": "127.0.0.1",
            "wsgi.url_scheme": "http",
            "wsgi.input": io.BytesIO(body or b""),
            "wsgi.errors": sys.stderr,
        }
        head: list[Any] = []
        start_response: Any = lambda *status_and_headers: head.extend(status_and_headers)  # noqa: E731
        chunks = self.app(environ, start_response)
        content = b"".join(chunks)
        if hasattr(chunks, "close"):
            chunks.close()
        return Reply(int(head[0][:3]), content, dict(head[1]).get("Location", ""))


class OverHttp:
    """One browser's connection. Use it in a `with` block."""

    def __init__(self, base_url: str) -> None:
        import httpx

        self._failure = httpx.TransportError
        self._client = httpx.Client(
            base_url=base_url,
            headers={"Content-Type": "application/json"},
            timeout=_TIMEOUT_SECONDS,
            transport=httpx.HTTPTransport(verify=_certificates()),
        )

    def __call__(self, path: str, body: bytes | None) -> Reply:
        try:
            response = self._client.request("GET" if body is None else "POST", path, content=body)
        except self._failure as error:
            raise NoReply(str(error) or type(error).__name__) from error
        return Reply(response.status_code, response.content, response.headers.get("Location", ""))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()


@cache
def _certificates() -> "SSLContext":
    import httpx

    return httpx.create_ssl_context()


@dataclass(frozen=True)
class Retrying:
    """Sends the same request again, with back-off, after no reply, a 5xx or a 429."""

    transport: Transport
    patience_seconds: float = 120
    sleep: Callable[[float], None] = time.sleep

    def __call__(self, path: str, body: bytes | None) -> Reply:
        started, slept, delay = time.monotonic(), 0.0, _FIRST_RETRY_SECONDS
        while True:
            try:
                reply = self.transport(path, body)
                if reply.status < 500 and reply.status != 429:
                    return reply
                cause = f"status {reply.status}"
            except NoReply as error:
                cause = str(error)
            if max(slept, time.monotonic() - started) >= self.patience_seconds:
                raise NoReply(f"no answer in {self.patience_seconds:g} s of trying ({cause})")
            pause = delay * random.uniform(0.5, 1)
            self.sleep(pause)
            slept, delay = slept + pause, min(2 * delay, _LONGEST_RETRY_SECONDS)
