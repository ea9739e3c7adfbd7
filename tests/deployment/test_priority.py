import subprocess
import sys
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
        waited[environ["PATH_INFO"]] = bool(naps)
        return Response()(environ, start_response)

    for path in ("/run/token/events", "/admin/"):
        Client(with_priority(answer_during_long_work, EXPERIMENTERS_PATHS)).get(path)

    assert waited == {"/run/token/events": True, "/admin/": False}


def test_only_patient_work_rests_and_only_while_a_crowd_plays_in_some_worker():
    program = """
import os, time
from app.storage.priority import give_way, note_request
naps = []
time.sleep = naps.append
for requests, patient in (5, True), (100, False), (100, True):
    if not os.fork():
        for _ in range(requests):
            note_request()
        os._exit(0)
    os.wait()
    give_way(patient)
    print(len(naps))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["0", "0", "1"]
