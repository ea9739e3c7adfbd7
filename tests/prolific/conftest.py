import pytest

from tests.support.browser import chromium, new_page, page, playwright  # noqa: F401
from tests.support.prolific import standing_in
from tests.support.prolific_study import ProlificStudy


@pytest.fixture(autouse=True)
def prolific():
    """Automatic, so that no test here can reach the real service."""
    with standing_in() as stand_in:
        yield stand_in


@pytest.fixture
def study(app, prolific):
    return ProlificStudy(app, prolific)


@pytest.fixture
def impatient(monkeypatch):
    """Call it to make the client give up on an answer after half a second."""
    return lambda: monkeypatch.setenv("PROLIFIC_TIMEOUT_SECONDS", "0.5")
