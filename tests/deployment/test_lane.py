import json
from contextlib import ExitStack
from queue import SimpleQueue

import pytest
from sqlalchemy import select, text

from app.participant.assets import page_files
from app.server.lane import Lane, prepare_files
from app.storage.database import db
from app.storage.runs import Run
from tests.support.participant import Participant
from tests.support.server import add_study


class Loop:
    """Stands in for a worker's main loop. A request's connection is any name."""

    def __init__(self, app):
        self.deferred, self.replies, self.passed_on = SimpleQueue(), {}, {}
        self.lane = Lane(
            app, lambda *call: self.deferred.put(call), self.replies.__setitem__, self.passed_on.__setitem__
        )

    def serve(self, **requests):
        for name, request in requests.items():
            assert self.lane.take(name, request)
        self.lane.go_on()
        function, *arguments = self.deferred.get(timeout=60)
        function(*arguments)


@pytest.fixture
def new_loop(make_app):
    with ExitStack() as stack:

        def new_loop(app):
            stack.callback((loop := Loop(app)).lane.disconnect)
            return loop

        yield new_loop


def request(person, *events, headers="", root=""):
    body = json.dumps({"tab": person.tab, "screen": person.view["screen"], "events": events})
    head = (
        f"POST {root}{person.page}/events HTTP/1.1\r\nHost: test\r\nContent-Length: {len(body)}\r\n{headers}"
    )
    return f"{head}\r\n{body}".encode()


def assert_same(reply, response):
    head, _, body = reply.partition(b"\r\n\r\n")
    assert body == response.data
    assert set(head.decode().split("\r\n")[1:]) == {f"{name}: {value}" for name, value in response.headers}


def players(app, count):
    study = add_study(app, "demo")
    return [Participant.from_prolific(app, study).play_until(phase="playing") for _ in range(count)]


@pytest.mark.both_databases
def test_clicks_are_stored_together_and_answered_as_the_application_would(app, new_loop):
    people, loop = players(app, 3), new_loop(app)
    people[0].view["screen"] = None
    batches = [
        [person.event("click", n, node=n + 1) for n in range(size)] for size, person in enumerate(people, 1)
    ]
    loop.serve(**{str(n): request(people[n], *batches[n]) for n in range(3)})

    for n, person in enumerate(people):
        assert person.run.next_seq == person.next_seq + n + 1
        assert person.replayed_state() == person.state
        assert_same(loop.replies[str(n)], person.post(*batches[n]))


@pytest.mark.both_databases
def test_anything_unusual_is_passed_on_with_nothing_stored_and_holds_up_nobody(app, new_loop):
    (plain, *others), loop = players(app, 5), new_loop(app)
    illegal, early, malformed, unknown = others
    newcomer = Participant.from_prolific(app, "demo")
    before = [person.run.state for person in (*others, newcomer)]
    unusual = {
        "illegal": request(illegal, illegal.event("click", node=1), illegal.event("click", 1, node=99)),
        "early": request(early, early.event("click", 1, node=1)),
        "malformed": request(malformed),
        "unknown": request(unknown, unknown.event("click", node=1)).replace(b"/events", b"x/events"),
        "consent": request(newcomer, newcomer.event("consent", agreed=True)),
    }
    loop.serve(plain=request(plain, plain.event("click", node=1)), **unusual)

    assert (list(loop.replies), loop.passed_on) == (["plain"], unusual)
    assert [person.run.state for person in (*others, newcomer)] == before


@pytest.mark.both_databases
def test_a_click_that_another_request_got_in_before_is_not_stored(app, monkeypatch, new_loop):
    (late, plain), loop = players(app, 2), new_loop(app)
    requests = {
        "late": request(late, late.event("click", node=1)),
        "plain": request(plain, plain.event("click", node=1)),
    }

    def clock_that_lets_another_in():
        monkeypatch.setitem(app.config, "CLOCK", late.clock)
        late.do("click", node=2)
        return late.clock()

    monkeypatch.setitem(app.config, "CLOCK", clock_that_lets_another_in)
    loop.serve(**requests)

    assert (list(loop.replies), list(loop.passed_on)) == (["plain"], ["late"])
    assert (late.data["clicks"], late.replayed_state()) == ([2], late.state)


@pytest.mark.postgres
def test_a_locked_run_keeps_no_other_waiting(postgres, make_app, new_loop):
    app = make_app(DATABASE_URL=postgres.new_database())
    (locked, free), loop = players(app, 2), new_loop(app)
    requests = {
        name: request(one, one.event("click", node=1)) for name, one in (("locked", locked), ("free", free))
    }
    run_id = locked.run.id
    with app.app_context():
        db.session.execute(select(Run.id).filter_by(id=run_id).with_for_update())
        loop.serve(**requests)

    assert (list(loop.replies), list(loop.passed_on)) == (["free"], ["locked"])


@pytest.mark.postgres
def test_a_lost_connection_costs_no_click_and_is_replaced(postgres, make_app, new_loop):
    app = make_app(DATABASE_URL=postgres.new_database())
    (first, second, third), loop = players(app, 3), new_loop(app)
    loop.serve(first=request(first, first.event("click", node=1)))
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with app.app_context():
        db.session.execute(text(f"SELECT pg_terminate_backend(pid, 10000) {others}"))
    loop.serve(second=request(second, second.event("click", node=1)))
    loop.serve(third=request(third, third.event("click", node=1)))

    assert (list(loop.replies), list(loop.passed_on)) == (["first", "third"], ["second"])


def test_only_plain_requests_are_taken_and_one_for_each_run(make_app):
    [person], lane = players(make_app(), 1), Loop(make_app(PUBLIC_URL="https://example.org/lab")).lane
    for header in (
        "Content-Length: 3",
        "Transfer-Encoding: chunked",
        "Connection: close",
        "Expect: 100-continue",
        " folded: yes",
        "Bare: line\nfeed",
    ):
        assert not lane.take("odd", request(person, headers=f"{header}\r\n"))
    assert not lane.take("elsewhere", request(person, root="/other"))
    assert lane.take("first", request(person, headers="Connection: keep-alive\r\n", root="/lab"))
    assert not lane.take("second", request(person))


@pytest.mark.parametrize("root", ["", "/lab"])
def test_the_pages_files_are_sent_as_the_application_would_send_them(make_app, root):
    app = make_app(PUBLIC_URL=f"https://example.org{root}")
    prepare_files(app)
    loop, path = Loop(app), f"/static/v-{page_files().version}/participant/main.js"
    asking = f"GET {root}{path} HTTP/1.1\r\nHost: test\r\nAccept-Encoding: gzip, br\r\n\r\n".encode()

    assert not loop.lane.take("plain", asking.replace(b"gzip", b"gzip;q=0"))
    assert not loop.lane.take("older", asking.replace(b"/v-", b"/v-0"))
    assert loop.lane.take("file", asking)
    assert_same(loop.replies["file"], app.test_client().get(path, headers={"Accept-Encoding": "gzip"}))
