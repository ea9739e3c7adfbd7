"""The application as tests need it: in process on a clock that they move, or under real gunicorn."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import cycle, islice

from werkzeug.serving import WSGIRequestHandler, make_server

from app.runs.catalog import save_study
from app.runs.clock import system_clock
from app.studies.loading import PRESETS, parse_study_file, read_study_file


class ManualClock:
    """Stands still until it is moved."""

    def __init__(self):
        self.now_ms = system_clock()

    def __call__(self):
        return self.now_ms

    def advance(self, seconds):
        self.now_ms += round(seconds * 1000)


@cache
def study_file(preset_or_text):
    if preset_or_text in PRESETS:
        return read_study_file(preset_or_text)
    return parse_study_file(preset_or_text, default_name="test")


def extending(text, preset="scarcity"):
    return parse_study_file(f'extends = "{preset}"\n{text}', "test")


def add_study(app, preset_or_text, status="open"):
    """Store a preset, or a study file's text (named "test" unless it says otherwise). Returns its name."""
    with app.app_context():
        return save_study(study_file(preset_or_text), status).study.name


class _QuietHandler(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def serving(app):
    """The address of `app` (or any WSGI application), served from a thread of this process."""
    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_QuietHandler)
    thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02})
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()
        server.server_close()


class ServerProcess:
    """`mouselab serve`, in a process group of its own."""

    def __init__(self, data, *arguments, database_url=None, port=0, env=None, program=("-m", "app")):
        command = [sys.executable, *program, "serve", "--data", data, "--port", port, *arguments]
        self.process = subprocess.Popen(
            list(map(str, command)),
            env={**os.environ, "DATABASE_URL": database_url or "", **(env or {})},
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.output = ""
        for line in self.process.stdout:
            self.output += line
            if found := re.match(r"Try it: +(http://[^/]+:(\d+))/", line):
                self.url, self.port = found[1], int(found[2])
                return
        self.kill()
        raise AssertionError(f"The server did not start:\n{self.output}")

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


@contextmanager
def stalled_connections(port, count):
    """To a server on loopback. Each stops somewhere else, and then neither sends nor closes."""
    post = b"POST /run/token/events HTTP/1.1\r\nHost: test\r\nContent-Type: application/json\r\n"
    beginnings = [
        b"",
        b"GET /healthz HTTP/1.1\r\nHo",
        post + b"Content-Length: 900\r\n\r\n{",
        post + b"Content-Length: 9000000\r\n\r\n{",
        post + b"Transfer-Encoding: chunked\r\n\r\n9\r\n{",
        b"GET /missing HTTP/1.1\r\nHost: test\r\n\r\nGET /",
        b"GET /missing HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n",
    ]
    with ExitStack() as stack:
        connections = []
        for beginning in islice(cycle(beginnings), count):
            connections.append(stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=60)))
            connections[-1].sendall(beginning)
        yield connections
