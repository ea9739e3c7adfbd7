"""An experimenter at the level of HTTP: signed in, and sending each form with its token."""

import html
import re
import threading

from app.accounts.links import sign_in_link
from app.accounts.users import owner


def link_for_owner(app, address=""):
    """A one-time link. A browser that goes to it is signed in."""
    with app.app_context():
        return sign_in_link(owner(), address)


def form_token(response):
    return re.search(r'name="csrf_token" value="([^"]+)"', response.text)[1]


def words(response):
    """A page's text, without its tags and with single spaces."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def wait_for_jobs():
    for thread in threading.enumerate():
        if thread.name.startswith("job "):
            thread.join()


class Experimenter:
    """Follows redirects, and says which page a form came from, as a browser does."""

    def __init__(self, app):
        self.app, self.client = app, app.test_client()
        self.csrf_token = form_token(self.get(link_for_owner(app)))

    def get(self, path, **options):
        return self._arrive(self.client.get(path, follow_redirects=True, **options))

    def post(self, path, **fields):
        """A file is given as `(BytesIO, name)`."""
        data = {"csrf_token": self.csrf_token, **fields}
        return self._arrive(
            self.client.post(path, data=data, headers={"Referer": self.page}, follow_redirects=True)
        )

    def read(self, path):
        response = self.get(path)
        assert response.status_code == 200, words(response)
        return words(response)

    def _arrive(self, response):
        if response.mimetype == "text/html" and response.request.method == "GET":
            self.page = response.request.url
        return response
