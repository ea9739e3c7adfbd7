"""A draft is made from the Launch tab, once, and nothing here can spend money."""

import tomllib
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from app.admin.jobs.groups import start_fills_that_are_due
from app.prolific.drafting_client import DraftingClient
from app.runs.catalog import current_study, latest_version, require_study
from app.runs.visits import accepted_study_ids
from app.studies.codes import Exit, with_new_codes
from tests.support.experimenter import Experimenter, wait_for_jobs, words
from tests.support.participant import Participant
from tests.support.prolific import API_TOKEN, standing_in
from tests.support.prolific_drafts import DOLLAR_PROJECT, DOLLAR_WORKSPACE, PROJECT, WORKSPACE
from tests.support.server import add_study
from tests.support.studies import STUDY_PAGE

LAUNCH = STUDY_PAGE + "launch"
ONE_DAY = """# Our pilot.
extends = "minimal"
timeline = ["consent", "comments"]
pay = { base = 1.50, bonus = false }
"""
TWO_DAYS = ONE_DAY.replace('"comments"]', '"comments", "night", "again"]') + (
    'steps.night = { kind = "interval", hours = 24, within_hours = 12, next_pay = 2 }\n'
    'steps.again = { kind = "instructions", pages.only = { title = "Hello", text = "Welcome back." } }\n'
)


class Launcher(Experimenter):
    def ask(self, session=1, **typed):
        form = self.get(f"{LAUNCH}/draft/{session}")
        return self.press(form, "See the cost", **{"project": f"{WORKSPACE}/{PROJECT}", "places": 10} | typed)

    def make(self, session=1, **typed):
        return self.press(self.ask(session, **typed), "Make the draft")

    def check(self):
        return words(self.press(self.get(LAUNCH), "Check on Prolific"))


@pytest.fixture
def ann(app):
    add_study(app, ONE_DAY)
    return Launcher(app)


def test_the_cost_comes_first_and_the_draft_needs_nothing_copied(app, ann, prolific):
    add_study(app, ONE_DAY + f"entry.prolific_study_ids = ['{'5' * 24}']")
    asked = ann.ask(places=50, description="Plan <b>well</b>.\r\n\r\nThanks.")
    for said in ("50 places, at £1.50 for 1 minute", "will cost £105.00", "£100.00 available, so add £5.00"):
        assert said in words(asked)
    assert prolific.drafts == {}

    page = words(ann.press(asked, "Make the draft"))
    [(id, draft)] = prolific.drafts.items()
    assert "new completion codes, saved as version 3" in page
    assert "Every ending has a completion code" in page
    assert (draft["reward"], draft["total_available_places"], draft["project"]) == (150, 50, PROJECT)
    assert draft["description"] == "<p>Plan &lt;b&gt;well&lt;/b&gt;.</p><p>Thanks.</p>"
    with app.app_context():
        stored = require_study("test")
        endings = current_study(stored).design.endings
        assert id in accepted_study_ids(stored)
        assert latest_version(stored).text.startswith("# Our pilot.")
    assert [
        (one["code"], one["code_type"], one["actions"][0]["action"]) for one in draft["completion_codes"]
    ] == [
        (endings.complete.code, "COMPLETED", "MANUALLY_REVIEW"),
        (endings.no_consent.code, "NO_CONSENT", "REQUEST_RETURN"),
    ]
    prolific.publish(id)
    submission, link = prolific.take_place(id)
    prolific.hand_in(submission, Participant(app, link).finish().view["setup"]["code"])
    assert "Active 50 places" in ann.check()


@pytest.mark.both_databases
def test_two_presses_two_tabs_and_a_stale_tab_make_one_draft(app, ann, prolific):
    bob = Launcher(app)
    first, second, stale = ann.ask(), bob.ask(), bob.ask(places=7)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda who, page: who.press(page, "Make the draft"), (ann, bob), (first, second)))
    ann.press(first, "Make the draft")

    assert "no other was made" in words(bob.press(stale, "Make the draft"))
    assert (len(prolific.drafts), prolific.calls["create"]) == (1, 1)


@pytest.mark.parametrize("how", ["timeout", "html", "nonsense"])
def test_a_draft_whose_answer_was_lost_is_found(ann, prolific, monkeypatch, how):
    prolific.fail("create", how, after_acting=True)
    prolific.sparse = True
    monkeypatch.setenv("PROLIFIC_TIMEOUT_SECONDS", "2" if how == "timeout" else "120")
    page = words(ann.make())

    assert [id in page for id in prolific.drafts] == [True]


def test_in_doubt_nothing_is_asked_for_until_prolific_has_had_time_to_show_it(ann, prolific, clock):
    prolific.fail("create", 500)
    stale = ann.ask()
    assert "In doubt" in words(ann.make())
    assert "So that there are never two" in words(ann.press(stale, "Make the draft"))
    clock.advance(121)
    prolific.fail("project_studies", 500)
    assert "In doubt" in ann.check()
    assert "Prolific has no such draft" in ann.check()
    ann.make()

    assert (len(prolific.drafts), prolific.calls["create"]) == (1, 2)


def test_a_server_that_dies_after_prolific_has_acted_finds_its_draft(ann, prolific, monkeypatch):
    def die(client, body):
        create(client, body)
        raise SystemExit

    create, asked = DraftingClient.create_draft, ann.ask()
    monkeypatch.setattr(DraftingClient, "create_draft", die)
    with pytest.raises(SystemExit):
        ann.press(asked, "Make the draft")

    assert "In doubt" in ann.read(LAUNCH)
    assert "Draft 10 places" in ann.check()
    assert len(prolific.drafts) == 1


def test_a_refusal_is_shown_in_words_and_may_be_tried_again(ann, prolific):
    prolific.fail("create", 400)
    assert "No draft was made. Prolific refused (HTTP 400): It went wrong." in words(ann.make())
    ann.make()

    assert len(prolific.drafts) == 1


def test_what_prolific_would_get_wrong_is_refused_first(app, ann, prolific, monkeypatch):
    assert "pays in USD, but" in words(ann.ask(project=f"{DOLLAR_WORKSPACE}/{DOLLAR_PROJECT}"))
    assert "Choose one of your projects" in words(ann.ask(project=f"{WORKSPACE}/../studies"))
    assert "whole number" in words(ann.ask(places=0))
    stale = ann.ask()
    add_study(app, ONE_DAY.replace("1.50", "0.09"))
    assert "Pay at least £0.10" in words(ann.press(stale, "Make the draft"))
    add_study(app, ONE_DAY + "endings = { complete.code = 'A', no_consent.code = 'A' }")
    assert "has the finishers' code" in ann.read(f"{LAUNCH}/draft/1")
    add_study(app, ONE_DAY)
    monkeypatch.setenv("PROLIFIC_API_TOKEN", "wrong")
    assert "Check PROLIFIC_API_TOKEN" in ann.read(f"{LAUNCH}/draft/1")
    monkeypatch.delenv("PROLIFIC_API_TOKEN")
    assert "PROLIFIC_API_TOKEN=… make run" in ann.read(LAUNCH)

    assert prolific.calls["create"] == 0


def test_a_change_on_either_side_is_told_and_a_deleted_draft_can_be_replaced(app, ann, prolific):
    ann.make()
    [id] = prolific.drafts
    prolific.drafts[id]["reward"] = 120
    assert "The reward is £1.20 on Prolific, but £1.50 here" in ann.check()
    add_study(app, ONE_DAY + "endings.complete.code = 'NEW'")
    assert "Prolific does not know the code NEW" in ann.read(LAUNCH)
    assert "differs from the one on Prolific" in ann.read(STUDY_PAGE)

    prolific.delete(id)
    assert "You can make a new one" in ann.check()
    assert "differ" not in words(ann.make())


@pytest.mark.both_databases
def test_a_later_session_is_open_to_those_who_are_due_and_no_others(app, ann, prolific, clock):
    def tick(hours):
        clock.advance(hours * 3600)
        with app.app_context():
            start_fills_that_are_due()
        wait_for_jobs()
        return [prolific.may_take(second, pid) for pid in pids]

    add_study(app, TWO_DAYS)
    ann.make()
    prolific.publish(first := next(iter(prolific.drafts)))
    pids = []
    for _ in range(3):
        submission, link = prolific.take_place(first)
        prolific.hand_in(submission, Participant(app, link).play_until(kind="interval").view["setup"]["code"])
        pids.append(submission.pid)
        clock.advance(5 * 3600)
    clock.advance(10 * 3600)
    ann = Launcher(app)
    assert "Session 2 has no draft on Prolific" in ann.read(STUDY_PAGE)
    assert "Published 10 places" in ann.read(LAUNCH)
    assert 'name="places" value="10"' in ann.get(f"{LAUNCH}/draft/2").text
    assert "session 2 was not yet published" in words(ann.make(2))
    prolific.publish(second := list(prolific.drafts)[1])
    assert prolific.drafts[second]["reward"] == 200
    assert [prolific.may_take(second, pid) for pid in pids] == [True, False, False]

    submission, link = prolific.take_place(second, pids[0])
    back = Participant(app, link)
    back.do("resume")
    prolific.hand_in(submission, back.finish().view["setup"]["code"])
    prolific.fail("change_group", 500)
    assert tick(5) == [True, False, False]
    assert "cannot be let in on Prolific" in Launcher(app).read(STUDY_PAGE)
    assert tick(0.1) == [True, True, False]
    assert tick(12) == [True, False, True]
    calls = prolific.calls["change_group"]
    assert (tick(0.1), prolific.calls["change_group"]) == ([True, False, True], calls)


def test_the_stand_in_fails_a_test_that_publishes():
    def publish(prolific):
        address = f"{prolific.environment['PROLIFIC_API_URL']}/studies/1/transition/"
        httpx.post(address, json={"action": "PUBLISH"}, headers={"Authorization": f"Token {API_TOKEN}"})

    with pytest.raises(AssertionError, match="transition"), standing_in() as prolific:
        publish(prolific)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a = 1\n[steps.web]\ntrials = 2\n",
        "[endings]\ncomplete.code = 'C1' # Ours.\nno_consent.code = 'C2'\n[steps.night]\nhours = 1",
        "endings.complete.title = 'Done'\na = 1\nendings.timed_out.code = 'T'\nsteps.night.hours = 1\n",
        "endings = { complete = { code = false } }\nsteps = { night = { hours = 1 } }\n",
        "[endings.complete]\ntitle = 'Done'\n[steps.night]\nhours = 1\n[endings.timed_out]\n[steps.web]\n",
        "steps.a.b = 1\nendings.complete.text = 'x'\nsteps.night = { hours = 1 }\n[pay]\nbase = 1\n",
    ],
)
def test_new_codes_change_nothing_else_however_the_file_is_laid_out(text):
    keys = [("endings", "complete"), ("endings", "no_consent"), ("steps", "night")]
    after = tomllib.loads(with_new_codes(text, [Exit(key, "", "", None) for key in keys]))
    expected = tomllib.loads(text)
    for table, name in keys:
        code = after[table][name]["code"]
        assert len(code) == 8
        expected.setdefault(table, {}).setdefault(name, {})["code"] = code

    assert after == expected
