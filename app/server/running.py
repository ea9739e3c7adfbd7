"""Running the application under gunicorn, or waitress on Windows."""

import gc
import logging
import os
import socket
import struct
import sys
from contextlib import suppress

from flask import Flask

from app.admin.jobs import statuses
from app.errors import UserError
from app.server.lane import prepare_files
from app.server.redaction import redact
from app.storage.database import CONNECTIONS_PER_PROCESS, UNAVAILABLE, db

_BACKLOG = 2048
# How long a connection may be idle, take to send a request, or pause in an upload or a download.
PATIENCE_SECONDS = 30
_MOST_OPEN_FILES = 10_000
# A collection stops every click. Small ones are brief, but by default a dashboard page sets off a full one.
_COLLECTION_THRESHOLDS = (1000, 5, 2000)


def listen(host: str, port: int) -> socket.socket:
    """Bound before anything is printed, so that the links work at once and a busy port is a plain error."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}:{port} ({error.strerror}). Try another --port.") from None
    # gunicorn sets this too, but not before the first connections may have come.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def local_address(host: str, listener: socket.socket) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def run_server(app: Flask, listener: socket.socket, workers: int) -> None:
    for name in ("gunicorn.error", "waitress"):
        logging.getLogger(name).addFilter(redact)
    # What is loaded by now stays for good, so a collection need not stop a click to look through it.
    gc.collect()
    gc.freeze()
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    if sys.platform == "win32":
        import waitress

        # It would otherwise warn of every request that waits for a thread.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        _start_worker(app)
        waitress.serve(
            app,
            sockets=[listener],
            threads=CONNECTIONS_PER_PROCESS,
            connection_limit=500,
            channel_timeout=PATIENCE_SECONDS,
        )
    else:
        _run_gunicorn(app, listener, workers)


def _run_gunicorn(app: Flask, listener: socket.socket, workers: int) -> None:
    from gunicorn.app.base import BaseApplication

    avoid_system_proxies()
    prepare_files(app)
    # Every connection inherits these.
    for timeout in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, timeout, struct.pack("ll", PATIENCE_SECONDS, 0))
    settings = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "worker_class": "app.server.worker.GatheringWorker",
        "threads": CONNECTIONS_PER_PROCESS,
        "worker_connections": raise_open_files_limit() - 100,
        "keepalive": PATIENCE_SECONDS,
        "graceful_timeout": 5,
        "loglevel": "warning",
        # The scheme comes from the public address, not from a header.
        "forwarded_allow_ips": "",
        "control_socket_disable": True,
        "post_worker_init": lambda worker: _start_worker(app),
    }

    class Server(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in settings.items():
                self.cfg.set(name, value)

        def load(self) -> Flask:
            return app

    Server().run()


def avoid_system_proxies() -> None:
    """With no proxy variable at all, Python asks macOS for its proxies, which crashes a forked process."""
    if sys.platform == "darwin":
        os.environ["no_proxy"] = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "localhost"


def raise_open_files_limit() -> int:
    """Each browser keeps a connection or more open, and the usual limit is 1,024, or 256 on macOS."""
    import resource

    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = _MOST_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    return limit


def _start_worker(app: Flask) -> None:
    # An open connection is how `restore` sees that a server is running, even an idle one.
    with app.app_context(), suppress(*UNAVAILABLE):
        db.engine.connect().close()
    statuses.keep_loading(app)
