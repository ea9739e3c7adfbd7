import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from jinja2 import FileSystemBytecodeCache

from app.cli.database import opened
from app.server import create_app
from app.storage.database import db
from app.storage.migrate import migrate
from tests.support.postgres import Postgres, find_programs
from tests.support.server import ManualClock

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The published studies' data, which has no licence and so lies outside the project."""
    if not REAL_DATA.is_dir():
        pytest.skip("the published studies' data is not beside the project")
    return REAL_DATA


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    """A developer's own database or Prolific account must never be what a test reaches."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("DATABASE_URL", "PROLIFIC_", "MOUSELAB_")) and name != "MOUSELAB_NO_SKIPS":
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def postgres():
    if not (programs := find_programs()):
        pytest.skip("PostgreSQL is not installed")
    server = Postgres(programs)
    yield server
    server.remove()


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases"):
        metafunc.parametrize("database_url", ["sqlite", "postgres"], indirect=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks what each test needs, for `make test-fast` to leave out."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        needs = {*item.fixturenames, *(value for value in parameters if isinstance(value, str))}
        if "postgres" in needs:
            item.add_marker("postgres")
        if needs & {"playwright", "chromium", "firefox"}:
            item.add_marker("browser")


@pytest.fixture
def database_url(request):
    """None, for SQLite. A test marked `both_databases` runs again with a PostgreSQL URL here."""
    if getattr(request, "param", None) == "postgres":
        template = request.getfixturevalue("migrated_postgres") if "app" in request.fixturenames else None
        return request.getfixturevalue("postgres").new_database(template)
    return None


@pytest.fixture(scope="session")
def migrated_postgres(postgres, tmp_path_factory):
    """`app` starts from a copy, since migrating takes longer than most tests do."""
    with opened(tmp_path_factory.mktemp("data"), DATABASE_URL=postgres.new_database()):
        return db.engine.url.database


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("data"), DATABASE_URL=None):
        return db.engine.url.database


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def make_app(tmp_path, database_url, clock, compiled_templates):
    """Each call is a fresh start of the application on the same, migrated, data."""
    apps = []

    def make(**config):
        defaults = {"TESTING": True, "DATA": tmp_path / "data", "DATABASE_URL": database_url, "CLOCK": clock}
        # So that a browser fetches each file only once.
        apps.append(create_app(defaults | {"SEND_FILE_MAX_AGE_DEFAULT": 3600} | config))
        apps[-1].jinja_env.bytecode_cache = compiled_templates
        with apps[-1].app_context():
            migrate()
        return apps[-1]

    yield make
    for made in apps:
        with made.app_context():
            db.engine.dispose()


@pytest.fixture
def app(make_app, tmp_path, database_url, migrated_sqlite):
    if not (database_url or (tmp_path / "data").exists()):
        (tmp_path / "data").mkdir(mode=0o700)
        shutil.copy(migrated_sqlite, tmp_path / "data")
    return make_app()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("MOUSELAB_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"MOUSELAB_NO_SKIPS is set. {report.longrepr[2]}"
    return report
