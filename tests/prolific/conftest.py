import pytest
from jinja2 import FileSystemBytecodeCache

from tests.support.browser import chromium, new_page, page, playwright  # noqa: F401
from tests.support.prolific import standing_in
from tests.support.prolific_study import ProlificStudy


@pytest.fixture(autouse=True)
def prolific():
    """Automatic, so that no test here can reach the real service."""
    with standing_in() as stand_in:
        yield stand_in


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    """Compiling the dashboard's templates afresh would be a third of each test."""
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def study(app, prolific, compiled_templates):
    app.jinja_env.bytecode_cache = compiled_templates
    return ProlificStudy(app, prolific)


@pytest.fixture
def impatient(monkeypatch):
    """Call it to make the client give up on an answer after half a second."""
    return lambda: monkeypatch.setenv("PROLIFIC_TIMEOUT_SECONDS", "0.5")
