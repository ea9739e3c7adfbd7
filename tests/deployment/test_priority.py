import threading

from werkzeug.test import Client
from werkzeug.wrappers import Response

from app.accounts.access import EXPERIMENTERS_PATHS
from app.storage.priority import give_way, note_queued, with_priority


def test_long_work_waits_for_participants_alone_and_not_for_ever(monkeypatch):
    naps, waited = [], {}
    monkeypatch.setattr("app.storage.priority.time.sleep", naps.append)

    def answer_during_long_work(environ, start_response):
        naps.clear()
        long_work = threading.Thread(target=give_way)
        long_work.start()
        long_work.join()
        waited[environ["PATH_INFO"]] = bool(naps)
        return Response()(environ, start_response)

    for path in ("/run/token/events", "/admin/"):
        Client(with_priority(answer_during_long_work, EXPERIMENTERS_PATHS)).get(path)

    assert waited == {"/run/token/events": True, "/admin/": False}


def test_only_patient_work_pauses_and_only_once_participants_queue(monkeypatch):
    naps = []
    monkeypatch.setattr("app.storage.priority.time.sleep", naps.append)
    monkeypatch.setattr("app.storage.priority._strained_until", 0)
    monkeypatch.setattr("app.storage.priority._own", threading.local())

    note_queued(0.01)
    give_way(patient=True)
    note_queued(0.05)
    give_way()
    assert naps == []
    give_way(patient=True)
    assert len(naps) == 1
