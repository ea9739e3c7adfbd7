"""Static files from memory. Each arrival asks for some forty, which would cost more than the clicks do."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wrappers import Response

from app.folders import STATIC

_CONDITIONS = ("HTTP_IF_NONE_MATCH", "HTTP_IF_MODIFIED_SINCE", "HTTP_RANGE")


def with_static_cache(application: WSGIApplication) -> WSGIApplication:
    """Repeats the application's own first answer, so a changed file is served only after a restart."""
    files = {f"/static/{file.relative_to(STATIC).as_posix()}" for file in STATIC.rglob("*.*")}
    answers: dict[str, tuple[str, list[tuple[str, str]], bytes]] = {}

    def cached(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path not in files or environ["REQUEST_METHOD"] != "GET" or environ.keys() & _CONDITIONS:
            return application(environ, start_response)
        if not (answer := answers.get(path)):
            response = Response.from_app(application, environ, buffered=True)
            response.headers.remove("Date")
            answer = response.status, list(response.headers), response.get_data()
            if response.status_code == 200:
                answers[path] = answer
        status, headers, body = answer
        start_response(status, headers.copy())
        return [body]

    return cached
