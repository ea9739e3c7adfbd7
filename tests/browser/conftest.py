from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import collect_errors, launch_chromium, new_page, new_profile  # noqa: F401
from tests.support.browser_network import Network
from tests.support.browser_participant import BrowserParticipant
from tests.support.browser_studies import only_steps
from tests.support.exports import exported
from tests.support.participant import prolific_link
from tests.support.server import add_study, serving


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="package")
def chromium(playwright):
    with launch_chromium(playwright) as browser:
        yield browser


@pytest.fixture(scope="package")
def site(chromium):
    """One address and one profile for all tests, so that the static files are fetched only once."""
    shared = SimpleNamespace(network=None, profile=new_profile(chromium))
    shared.profile.new_page()  # Keeps the window open between tests.
    with serving(lambda *request: shared.network(*request)) as shared.address:
        yield shared
        shared.profile.close()


@pytest.fixture
def network(app, site):
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = 3600
    site.network = Network(app)
    return site.network


@pytest.fixture
def address(site, network):
    return site.address


@pytest.fixture
def new_tab(site, network):
    """Any console error fails the test."""
    tabs, errors = [], []

    def open_tab():
        tabs.append(site.profile.new_page())
        collect_errors(tabs[-1], errors)
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.close()
    site.profile.set_offline(False)
    assert errors == []


@pytest.fixture
def page(new_tab):
    return new_tab()


@pytest.fixture
def arrive(app, address, new_tab, new_page):  # noqa: F811
    """Stores a study, and returns someone who has opened its Prolific link.

    With `profile`, a dictionary of `new_context`'s options, they have a fresh browser profile.
    """

    def open_link(study_text, profile=None, **habits):
        person = BrowserParticipant(new_tab() if profile is None else new_page(**profile), app, **habits)
        person.open(address + prolific_link(add_study(app, study_text)))
        return person

    return open_link


@pytest.fixture
def playing(arrive):
    """Someone in the first trial of a study, by default the plain web."""

    def begin(study_text=None):
        person = arrive(study_text or only_steps("web"))
        person.play_until(phase="playing")
        return person

    return begin


@pytest.fixture
def person(playing):
    return playing()


@pytest.fixture
def export(app):
    def read(study="test"):
        tables = exported(app, study)
        for person in tables["participants"]:
            numbers = [
                int(row["seq"]) for row in tables["events"] if row["participant"] == person["participant"]
            ]
            assert numbers == list(range(1, len(numbers) + 1))
        return tables

    return read


@pytest.fixture
def actions(export):
    """The exported clicks and moves, as (kind, node)."""
    return lambda: [(row["kind"], int(row["node"])) for row in export()["events"] if row["node"]]
