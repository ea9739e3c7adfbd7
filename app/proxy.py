"""The address at which people reach the server, when that is not the one it listens on."""

import os
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask

from app.errors import UserError

_ORIGIN = re.compile(r"(https?)://((?:[a-z0-9.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?)/?")


def use_public_url(app: Flask) -> None:
    """Take the scheme and host of every link from the setting, never from a header, which anyone can send.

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
    )
    application = app.wsgi_app

    def at_public_url(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ.update({"wsgi.url_scheme": scheme, "HTTP_HOST": host})
        return application(environ, start_response)

    app.wsgi_app = at_public_url  # type: ignore[method-assign]
