"""Running the application under gunicorn, or waitress on Windows."""

import socket
import sys

from flask import Flask

from app.errors import UserError

_THREADS = 4
_BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    """Bound before anything is printed, so that the links work at once and a busy port is a plain error."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}:{port} ({error.strerror}). Try another --port.") from None


def run_server(app: Flask, listener: socket.socket, workers: int) -> None:
    if sys.platform == "win32":
        import waitress

        waitress.serve(app, sockets=[listener], threads=_THREADS * workers)
    else:
        from gunicorn.app.base import BaseApplication

        class Server(BaseApplication):  # type: ignore[misc]
            def load_config(self) -> None:
                settings = {
                    "bind": f"fd://{listener.detach()}",
                    "workers": workers,
                    "worker_class": "gthread",
                    "threads": _THREADS,
                    "keepalive": 30,
                    "graceful_timeout": 5,
                    "loglevel": "warning",
                }
                for name, value in settings.items():
                    self.cfg.set(name, value)

            def load(self) -> Flask:
                return app

        Server().run()
