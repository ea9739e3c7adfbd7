import re

import pytest

from app.accounts import audit, users
from tests.support.experimenter import form_token, words
from tests.support.studies import STUDY_PAGE


def test_a_token_is_shown_once_and_can_be_revoked(app, experimenter):
    token = re.search(r"mlab_[\w-]+", experimenter.post("/admin/accounts/tokens", label="R").text)[0]

    def status():
        headers = {"Authorization": f"Bearer {token}"}
        return (
            app.test_client().get("/api/studies/test/export.zip", headers=headers, buffered=True).status_code
        )

    assert token not in experimenter.get("/admin/accounts").text
    assert status() == 200
    experimenter.post("/admin/accounts/tokens/1/revoke")
    assert status() == 401


def test_users_are_added_and_removed_but_nobody_removes_themselves(experimenter):
    assert "Added ann" in words(
        experimenter.post("/admin/accounts/users", name="Ann", password="long enough")
    )
    assert "Removed ann" in words(experimenter.post("/admin/accounts/users/remove", name="ann"))
    assert "your own account" in words(experimenter.post("/admin/accounts/users/remove", name="owner"))


def test_changing_a_password_needs_the_current_one(app, experimenter):
    experimenter.csrf_token = form_token(experimenter.post("/admin/accounts/password", password="first one"))

    assert "not your current" in words(experimenter.post("/admin/accounts/password", password="second one"))
    experimenter.post("/admin/accounts/password", current="first one", password="second one")
    with app.app_context():
        assert users.user_with_password("owner", "second one")


def test_the_log_is_paged_without_loss(app, experimenter):
    with app.app_context():
        for number in range(120):
            audit.record("exported", "test", f"file{number}")
    first = experimenter.get("/admin/studies/test/log").text
    second = experimenter.get("/admin/studies/test/log" + re.search(r"\?before=\d+", first)[0]).text

    assert re.findall(r"file(\d+)", first + second) == [str(number) for number in reversed(range(120))]


@pytest.mark.parametrize(
    ("drawn_by_a_post", "above"),
    [("/admin/accounts/tokens", "/admin/accounts"), (f"{STUDY_PAGE}edit/file", f"{STUDY_PAGE}edit")],
)
def test_a_mistake_on_a_page_that_a_form_drew_is_shown_on_the_page_above(
    experimenter, drawn_by_a_post, above
):
    experimenter.page = f"http://localhost{drawn_by_a_post}"
    page = experimenter.post(drawn_by_a_post)

    assert (page.status_code, page.request.path) == (200, above)
    assert re.search("A token needs a label|Choose a study file", words(page))
