"""Real browsers. Import the fixtures that a folder's tests need into its conftest.py."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

SMALLEST_WINDOW = {"width": 1024, "height": 600}
# Long enough for a busy machine. Only a failing test ever waits this long.
PATIENCE_MS = 60_000

_AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
_CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    # Each new window would start processes for an address bar that nobody sees. This list replaces
    # Playwright's own, whose entries that bear on a page come last.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,"
    "SpareRendererForSitePerProcess,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "BoundaryEventDispatchTracksNodeRemoval,HttpsUpgrades,PaintHolding,RenderDocument,"
    "Translate,MediaRouter,OptimizationHints",
    # No test may reach Prolific, or anything else beyond this machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def installed(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"{names[0]} is not on the PATH")


# Playwright holds the thread's event loop while it runs, so it must not outlive the tests that use it.
@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="module")
def chromium(playwright):
    with launch_chromium(playwright) as browser:
        yield browser


def launch_chromium(driver):
    path = installed("chromium", "chromium-browser", "google-chrome")
    return driver.chromium.launch(executable_path=path, args=_CHROMIUM_FLAGS)


def new_profile(browser, **options):
    context = browser.new_context(**{"viewport": SMALLEST_WINDOW, "reduced_motion": "reduce", **options})
    context.set_default_timeout(PATIENCE_MS)
    return context


@pytest.fixture
def new_page(chromium):
    """Opens a page in a fresh profile, with `new_context`'s options. Any console error fails the test."""
    contexts, errors = [], []

    def open_page(**options):
        contexts.append(new_profile(chromium, **options))
        contexts[-1].on("page", lambda page: collect_errors(page, errors))
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()


def collect_errors(page, errors):
    """Tests make requests fail on purpose, so only a static file that fails counts as an error."""

    def on_console(message):
        failed_request = message.text.startswith("Failed to load resource")
        if message.type == "error" and (not failed_request or "/static/" in message.location["url"]):
            errors.append(f"{message.text} ({message.location['url']})")

    page.on("console", on_console)
    page.on("pageerror", lambda error: errors.append(error.stack or error.message))


def axe_violations(page):
    """What axe-core finds wrong with the page as it stands, one line each."""
    if not _AXE.is_file():
        pytest.skip("axe-core is missing: run npm install")
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE.read_text(encoding="utf-8"))
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((results) => results.violations)")
    return [f"{rule['id']}: {node['html'][:150]}" for rule in found for node in rule["nodes"]]
