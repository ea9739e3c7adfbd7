import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The published studies' data, which has no licence and so lies outside the project."""
    if not REAL_DATA.is_dir():
        pytest.skip("the published studies' data is not beside the project")
    return REAL_DATA


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("MOUSELAB_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"MOUSELAB_NO_SKIPS is set. {report.longrepr[2]}"
    return report
