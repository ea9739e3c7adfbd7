"""Consent, the device check, the quiz and the endings."""

import pytest

from tests.support.browser import axe_violations
from tests.support.browser_participant import BrowserParticipant
from tests.support.browser_studies import only_steps
from tests.support.server import add_study

SMALL = {"viewport": {"width": 800, "height": 500}}
PROLIFIC = "https://app.prolific.com/submissions/complete?cc=CHANGEME1"


@pytest.fixture
def ending(export):
    return lambda person: (export()["participants"][0]["status"], person.page.inner_text("[data-part=code]"))


def test_declining_consent_has_its_own_code(arrive, ending):
    person = arrive(only_steps("comments"))
    person.page.get_by_text("I do not agree").click()
    person.look()

    assert ending(person) == ("no_consent", "CHANGEME2")


def test_a_small_window_can_be_enlarged(arrive):
    person = arrive(only_steps("device", "comments"), SMALL)
    person.go_on()
    assert not person.page.is_visible("[data-part=continue]")
    assert axe_violations(person.page) == []

    person.resize(1024, 600)
    assert person.go_on().kind == "survey"


def test_a_window_that_cannot_be_enlarged_ends_the_run(arrive, ending):
    person = arrive(only_steps("device", "comments"), SMALL)
    person.go_on()
    person.press("[data-part=give-up]")
    person.look()

    assert ending(person) == ("unsuitable_device", "CHANGEME3")


def test_one_wrong_answer_on_the_last_attempt_is_not_admitted(arrive, ending):
    person = arrive(only_steps("instructions", "quiz", "web"))
    page = person.page
    person.play_until(kind="quiz")
    assert person.go_on().screen.endswith("/1"), "an empty form must not use up an attempt"

    person.answer_quiz(wrong=["fee", "range"])
    assert page.locator(".wrong").count() == 2
    assert page.locator("input:checked").count() == 6
    page.get_by_text("Look before you move").click()
    assert page.get_by_text("Each look costs").is_visible()
    assert axe_violations(page) == []

    person.answer_quiz(wrong=["fee"])
    assert page.get_by_text("This is your last attempt").is_visible()
    person.answer_quiz(wrong=["score"])
    assert ending(person) == ("failed_quiz", "CHANGEME4")


def test_a_refused_answer_is_explained_and_can_be_mended(arrive):
    person = arrive(only_steps("comments", settings="steps.comments.questions.comments.required = true"))
    person.go_on()
    person.write("comments", " ")
    person.go_on()
    assert "needs an answer" in person.page.get_by_role("alert").inner_text()

    person.write("comments", "Fine")
    assert person.go_on().kind == "ending"


def test_a_studys_wording_stays_text(arrive):
    nasty = "<img src=x onerror=alert(1)>"
    question = f'{{ type = "choice", prompt = "{nasty}", options = [\'">{nasty}\', "No"] }}'
    person = arrive(only_steps("comments", settings=f"steps.comments.questions.comments = {question}"))
    person.go_on()

    assert person.page.locator("main img").count() == 0
    assert person.page.inner_text("main").count(nasty) == 2


@pytest.fixture
def finisher(arrive):
    person = arrive(only_steps("comments"), {"permissions": ["clipboard-read", "clipboard-write"]})
    person.page.route("https://app.prolific.com/**", lambda route: route.fulfill(body="Prolific's stand-in"))
    person.play_to_the_end()
    return person


def test_the_ending_goes_on_to_prolific_as_announced(finisher):
    page = finisher.page
    finisher.look(after_ms=15_000)
    assert page.get_by_role("timer").inner_text() == "You will be taken there in 5 seconds."

    with page.expect_navigation(url=PROLIFIC) as navigation:
        page.evaluate("skipTime(5000)")
    assert "referer" not in navigation.value.request.headers


def test_the_redirect_can_be_cancelled_and_the_code_copied(finisher):
    page = finisher.page
    finisher.press("[data-part=stay]")
    finisher.look(after_ms=60_000)
    finisher.press("[data-part=copy]")
    page.get_by_text("Copied.").wait_for()

    assert page.evaluate("navigator.clipboard.readText()") == "CHANGEME1"
    assert page.get_by_role("link", name="Return to Prolific").get_attribute("href") == PROLIFIC


def test_a_preview_is_marked_and_stays_away_from_prolific(app, address, page):
    person = BrowserParticipant(page, app)
    person.open(f"{address}/s/{add_study(app, only_steps('comments'))}")
    person.play_to_the_end()

    assert "Preview" in page.inner_text("header")
    assert page.get_by_role("link").count() == 0
