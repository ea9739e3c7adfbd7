import threading

from werkzeug.test import Client
from werkzeug.wrappers import Response

from app.accounts.access import EXPERIMENTERS_PATHS
from app.storage.priority import give_way, with_priority


def test_long_work_waits_for_participants_alone_and_not_for_ever(monkeypatch):
    naps, waited = [], {}
    monkeypatch.setattr("app.storage.priority.time.sleep", naps.append)

    def answer_during_long_work(environ, start_response):
        naps.clear()
        long_work = threading.Thread(target=give_way)
        long_work.start()
        long_work.join()
        waited[environ["PATH_INFO"]] = any(naps)
        return Response()(environ, start_response)

    for path in ("/run/token/events", "/admin/"):
        Client(with_priority(answer_during_long_work, EXPERIMENTERS_PATHS)).get(path)

    assert waited == {"/run/token/events": True, "/admin/": False}
