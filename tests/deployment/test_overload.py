"""The door, and `mouselab capacity`."""

import re

import psycopg
import pytest
from click.testing import CliRunner

from app.cli import main
from app.participant.door import LONGEST_WAIT_SECONDS, Queueing, queueing
from app.simulation.cohort import Cohort
from app.simulation.crowd import Stage, ended_by_stalls
from app.storage.database import db
from app.storage.runs import Run
from tests.support.experimenter import Experimenter
from tests.support.participant import Participant, prolific_link
from tests.support.server import add_study

AS_BROWSER = {"Accept": "text/html"}


@pytest.fixture(autouse=True)
def _time_stands_still(monkeypatch):
    monkeypatch.setattr("app.participant.door.monotonic", lambda: 0)


def queue_up(app, seconds):
    for _ in range(2000):
        queueing(app).note(seconds)


def count_runs(app):
    with app.app_context():
        return db.session.query(Run).count()


def try_again(client, held):
    assert (held.status_code, "will begin by itself" in held.text) == (503, True)
    seconds, query = held.headers["Refresh"].split("; url=")
    client.application.config["CLOCK"].advance(int(seconds))
    return client.get(held.request.path + query, headers=AS_BROWSER)


@pytest.mark.parametrize(
    ("quick", "slow", "seconds_ago", "is_overloaded"),
    [(400, 100, 0, True), (490, 10, 0, False), (0, 30, 0, False), (0, 500, 5, False)],
)
def test_overload_is_many_recent_requests_that_had_to_queue(
    monkeypatch, quick, slow, seconds_ago, is_overloaded
):
    own = Queueing()
    for seconds in [0.001] * quick + [0.3] * slow:
        own.note(seconds)
    monkeypatch.setattr("app.participant.door.monotonic", lambda: seconds_ago)

    assert own.is_overloaded() == is_overloaded


def test_after_an_overload_the_door_opens_by_degrees(monkeypatch):
    own, admitted = Queueing(), {}
    assert all(own.admit() for _ in range(500))
    for _ in range(500):
        own.note(1)
    for seconds in (0, 5, 30, 100):
        monkeypatch.setattr("app.participant.door.monotonic", lambda seconds=seconds: seconds)
        admitted[seconds] = sum(own.admit() for _ in range(500))

    assert admitted == {0: 0, 5: 4, 30: 12, 100: 500}


def test_a_newcomer_waits_with_no_run_is_counted_once_and_gets_in_when_there_is_room(app):
    study, client = add_study(app, "demo"), app.test_client()
    queue_up(app, 1)
    held = try_again(client, client.get(prolific_link(study, pid="a" * 24)))
    assert count_runs(app) == 0

    queue_up(app, 0)
    run = Participant(app, try_again(client, held).location).run
    watch = Experimenter(app).read(f"/admin/studies/{study}/")

    assert (run.mode, run.prolific_pid) == ("live", "a" * 24)
    assert "1 newcomer had to wait" in watch
    assert "Links that went wrong" not in watch


def test_nobody_waits_longer_than_a_minute_and_an_anonymous_link_stays_one(app, clock):
    study, client = add_study(app, 'extends = "demo"\nentry.anonymous = true'), app.test_client()
    queue_up(app, 1)
    came_ms, reply = clock(), client.get(f"/s/{study}")
    while reply.status_code != 302:
        reply = try_again(client, reply)

    assert clock() - came_ms == 1000 * LONGEST_WAIT_SECONDS
    assert Participant(app, reply.location).run.mode == "live"


def test_those_who_come_back_or_would_be_turned_away_are_not_held(app):
    study, closed = add_study(app, "demo"), add_study(app, 'extends = "demo"', "closed")
    reading, playing = (Participant.from_prolific(app, study) for _ in range(2))
    playing.play_until(kind="planning")
    queue_up(app, 1)
    client, simulated = app.test_client(), Cohort(study, app.secret_key, 1).link()

    for person in (reading, playing):
        assert client.get(person.link).location == person.page
    assert client.get(prolific_link(closed)).status_code == 403
    assert client.get(simulated).status_code == 302
    playing.finish()


@pytest.mark.parametrize(
    ("last", "stalled"),
    [
        (Stage(134, [3] * 97 + [150] * 3), True),
        (Stage(134, [3] * 100), False),
        (Stage(1300, [8] * 97 + [150] * 3), False),
        (Stage(134, [3] * 100, failures=1), False),
        (Stage(900, [3] * 97 + [150] * 3, at_the_door=200), False),
    ],
)
def test_a_stall_is_told_from_too_large_a_crowd(last, stalled):
    assert ended_by_stalls([Stage(100, [2] * 100), last]) is stalled


def test_a_server_that_is_slow_throughout_has_not_stalled():
    assert not ended_by_stalls([Stage(100, [120] * 100), Stage(116, [130] * 100)])


@pytest.mark.both_databases
def test_capacity_measures_a_scratch_server_and_leaves_nothing(tmp_path, database_url, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = {"DATABASE_URL": database_url, "MOUSELAB_DATA": "real", "MOUSELAB_PUBLIC_URL": "not an address"}
    options = ["--up-to=3", "--seconds=2", "--workers=1", *(["--postgres"] if database_url else [])]
    result = CliRunner().invoke(main, ["capacity", *options], env=env)

    assert result.exit_code == 0, result.output
    assert re.search(r"playing: half of [1-9]", result.output)
    assert "failed" not in result.output
    assert "play at once" in result.output.splitlines()[-1]
    assert list(tmp_path.iterdir()) == []
    if database_url:
        with psycopg.connect(database_url) as real:
            assert not real.execute(
                "SELECT FROM pg_database WHERE datname LIKE 'mouselab_capacity%'"
            ).rowcount
            assert not real.execute("SELECT FROM pg_tables WHERE schemaname = 'public'").rowcount
