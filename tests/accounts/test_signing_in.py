import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from app.accounts import throttle, users
from app.accounts.links import LINK_MINUTES
from tests.support.experimenter import Experimenter, form_token, link_for_owner, words
from tests.support.participant import Participant
from tests.support.server import ServerProcess, add_study

PASSWORD = "correct horse"


@pytest.fixture
def ann(app):
    with app.app_context():
        users.add_user("Ann", PASSWORD)


def sign_in(client, name="ann", password=PASSWORD, path="/admin/sign-in"):
    token = form_token(client.get("/admin/sign-in"))
    return client.post(path, data={"name": name, "password": password, "csrf_token": token})


def is_signed_in(client):
    return client.get("/admin/").status_code == 200


def test_a_password_signs_in_and_leads_to_the_page_that_was_wanted(app, ann):
    client = app.test_client()
    form = client.get("/admin/log").location

    assert sign_in(client, password="wrong horse").status_code == 401
    assert sign_in(client, name="nobody").status_code == 401
    assert not is_signed_in(client)
    assert sign_in(client, name=" ANN ", path=form).location == "/admin/log"
    assert is_signed_in(client)


def test_signing_in_never_leads_to_another_site(app, ann):
    path = "/admin/sign-in?next=//elsewhere.invalid/admin/log"

    assert sign_in(app.test_client(), path=path).location == "/admin/log"


def test_the_owner_has_no_default_password(app):
    link_for_owner(app)

    assert {sign_in(app.test_client(), "owner", guess).status_code for guess in ("", "owner")} == {401}


@pytest.mark.both_databases
def test_wrong_attempts_are_counted_across_workers_and_then_forgotten(app, make_app, ann, clock, monkeypatch):
    monkeypatch.setattr(throttle, "ATTEMPTS_PER_NAME", 2)
    other_worker = make_app()
    for worker in (app, other_worker):
        assert sign_in(worker.test_client(), password="wrong horse").status_code == 401

    assert sign_in(app.test_client()).status_code == 429
    clock.advance(throttle.WINDOW_MINUTES * 60)
    assert sign_in(other_worker.test_client()).status_code == 303


@pytest.mark.both_databases
def test_a_link_works_once_even_in_a_race(app):
    link = link_for_owner(app)
    app.test_client().head(link)
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda _: app.test_client().get(link).status_code, range(4))

    assert sorted(statuses) == [302, 401, 401, 401]


def test_a_link_expires(app, clock):
    link = link_for_owner(app)
    clock.advance(LINK_MINUTES * 60)

    assert "minutes old" in words(app.test_client().get(link))


def test_a_fresh_server_prints_a_link_that_signs_in(tmp_path):
    with ServerProcess(tmp_path, "--study", "demo", "--workers", 2) as server:
        link = re.fullmatch(r"Sign in: (\S+)\n", server.process.stdout.readline())[1]
        first, second = (httpx.get(link, follow_redirects=True, timeout=60, trust_env=False) for _ in "12")

    assert (first.status_code, second.status_code) == (200, 401)
    assert f"Database: SQLite, {tmp_path}" in first.text


@pytest.mark.parametrize("change", [users.remove_user, lambda user: users.set_password(user, "another one")])
def test_a_new_password_or_a_removal_ends_the_sessions(app, ann, change):
    client = app.test_client()
    sign_in(client)
    with app.app_context():
        change(users.require_user("ann"))

    assert not is_signed_in(client)


def test_a_copied_cookie_is_worthless_after_signing_out(app):
    experimenter, other = Experimenter(app), app.test_client()
    other.set_cookie("mouselab_session", experimenter.client.get_cookie("mouselab_session").value)
    assert is_signed_in(other)

    experimenter.post("/admin/sign-out")
    assert not is_signed_in(other)


def test_the_cookie_is_kept_from_scripts_and_from_plain_http(make_app):
    app = make_app(PUBLIC_URL="https://study.example.org")
    cookie = app.test_client().get(link_for_owner(app)).headers["Set-Cookie"]

    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(cookie.split("; "))


def test_participants_get_no_cookie(app):
    person = Participant.from_prolific(app, add_study(app, "demo"))

    for reply in (person.client.get(person.link), person.client.get(person.page), person.do("blur")):
        assert "Set-Cookie" not in reply.headers
        assert "Cookie" not in reply.vary
