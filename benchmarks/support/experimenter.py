"""What an experimenter asks of a running server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

import httpx

from tests.support.server import ServerProcess


@contextmanager
def signed_in(server: ServerProcess, link: str) -> Iterator[httpx.Client]:
    with httpx.Client(base_url=server.url, timeout=300, follow_redirects=True, trust_env=False) as browser:
        browser.get(link).raise_for_status()
        yield browser


def fetch(browser: httpx.Client, path: str, go_on: Callable[[], bool] = lambda: True) -> tuple[float, int]:
    """The seconds that it took, and its bytes. `go_on` is asked after each piece."""
    started, size = perf_counter(), 0
    with browser.stream("GET", path, follow_redirects=False) as response:
        for piece in response.raise_for_status().iter_raw():
            size += len(piece)
            if not go_on():
                break
    return perf_counter() - started, size
