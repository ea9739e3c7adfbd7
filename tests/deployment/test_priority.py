import threading

from werkzeug.test import Client
from werkzeug.wrappers import Response

from app.priority import give_way, with_priority
from app.static_cache import with_static_cache


def test_long_work_waits_for_participants_alone_and_not_for_ever(monkeypatch):
    naps, waited = [], {}
    monkeypatch.setattr("app.priority.time.sleep", naps.append)

    def answer_during_long_work(environ, start_response):
        naps.clear()
        long_work = threading.Thread(target=give_way)
        long_work.start()
        long_work.join()
        waited[environ["PATH_INFO"]] = bool(naps)
        return Response()(environ, start_response)

    for path in ("/run/token/events", "/admin/"):
        Client(with_priority(answer_during_long_work)).get(path)

    assert waited == {"/run/token/events": True, "/admin/": False}


def test_a_static_file_from_memory_is_the_same_answer(app):
    path, client = "/static/participant/main.js", Client(with_static_cache(app.wsgi_app))
    own = app.test_client().get(path, buffered=True)
    del own.headers["Date"]

    for answer in (client.get(path), client.get(path)):
        assert (answer.data, list(answer.headers)) == (own.data, list(own.headers))
    assert client.get(path, headers={"If-None-Match": own.headers["ETag"]}, buffered=True).status_code == 304
    assert client.get("/static/missing.js").status_code == 404
