"""What lies between a browser and the application: it records all traffic, and can misbehave."""

import io
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass

from werkzeug.wrappers import Request, Response

from tests.support.browser import PATIENCE_MS


@dataclass
class Exchange:
    path: str
    uploaded_bytes: int
    """The request line, the headers and the body."""
    sent: dict | None
    status: int
    reply: bytes

    @property
    def view(self):
        return json.loads(self.reply).get("view") if self.path.endswith(("/events", "/state")) else None


class Network:
    """A WSGI application. Its faults touch only the posting of events."""

    def __init__(self, app):
        self.app = app
        self.exchanges = []
        # "refuse" answers 503, "lose_reply" does so after storing, and "portal" answers with a page.
        self.fault = None
        self._flowing = threading.Event()
        self._flowing.set()
        self._paths = set()

    @contextmanager
    def stalled(self):
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    @property
    def refusals(self):
        return [
            json.loads(each.reply)["error"]["code"]
            for each in self.exchanges
            if each.sent and each.status >= 400
        ]

    def __call__(self, environ, start_response):
        return self._answer(Request(environ, populate_request=False))(environ, start_response)

    def _answer(self, request):
        body = request.get_data()
        if request.path.endswith("/events") and request.path.removesuffix("/events") not in self._paths:
            # A closing tab reports that it lost focus, which may arrive only when the next test has begun.
            return Response(status=503)
        self._paths.add(request.path)
        fault = self.fault if body else None
        if body:
            self._flowing.wait(PATIENCE_MS / 1000)
        if fault == "portal":
            return Response("<h1>Sign in to the Wi-Fi</h1>", content_type="text/html")
        if fault == "refuse":
            return Response(status=503)
        response = Response.from_app(
            self.app, {**request.environ, "wsgi.input": io.BytesIO(body)}, buffered=True
        )
        size = len(f"{request.method} {request.full_path} HTTP/1.1\r\n{request.headers}") + len(body)
        sent = json.loads(body) if body else None
        self.exchanges.append(Exchange(request.path, size, sent, response.status_code, response.get_data()))
        return Response(status=503) if fault == "lose_reply" else response
