"""The address at which people reach the server, when that is not the one it listens on."""

import os
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from app.errors import UserError

_ORIGIN = re.compile(r"(https?)://((?:[a-z0-9.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?)/?")


def use_public_url(app: Flask) -> None:
    """Take the scheme and host of every link from the setting, and never from a header, which anyone can send.

    Leaves `PUBLIC_URL` in the configuration, without a final slash, or None.
    """
    given = app.config.get("PUBLIC_URL") or os.environ.get("MOUSELAB_PUBLIC_URL")
    app.config["PUBLIC_URL"] = None
    if not given:
        return
    if not (origin := _ORIGIN.fullmatch(given.strip().lower())):
        raise UserError(
            f"MOUSELAB_PUBLIC_URL should look like https://study.example.org, with no path: {given}"
        )
    scheme, host = origin.groups()
    app.config.update(
        PUBLIC_URL=f"{scheme}://{host}",
        PREFERRED_URL_SCHEME=scheme,
        SERVER_NAME=host,
        SESSION_COOKIE_SECURE=scheme == "https",
    )
    behind_proxies = ProxyFix(app.wsgi_app, x_for=_proxies(scheme), x_proto=0)

    def at_public_url(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ.update({"wsgi.url_scheme": scheme, "HTTP_HOST": host})
        return behind_proxies(environ, start_response)

    app.wsgi_app = at_public_url  # type: ignore[method-assign]


def _proxies(scheme: str) -> int:
    """How many entries of X-Forwarded-For to believe. The server speaks no TLS, so HTTPS implies a proxy."""
    given = os.environ.get("MOUSELAB_PROXIES") or ("1" if scheme == "https" else "0")
    if not given.isdecimal():
        raise UserError(f"MOUSELAB_PROXIES should be the number of proxies in front of the server: {given}")
    return int(given)
