"""Simulated participants who keep playing against a real server while a test breaks things."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sqlalchemy import select

from app.runs.log import replay
from app.runs.state import RunState
from app.simulation.bot import take_part
from app.simulation.cohort import Cohort
from app.simulation.pace import FastPace
from app.simulation.tab import Tab
from app.simulation.transport import NoReply, OverHttp, Retrying
from app.storage.database import db
from app.storage.runs import Run, StoredEvent, TrialRow

PATIENCE_SECONDS = 90


def wait_until(condition):
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < give_up_at, "It never happened."
        time.sleep(0.005)


class Crowd:
    """Each of `size` seats plays run after run of the demo until the block ends, so no fault comes too late.

    `network` may wrap each seat's transport. Leaving the block waits for everyone, and checks their logs.
    """

    def __init__(self, app, url, size=5, network=lambda transport, seat: transport):
        self.app, self.url, self.network = app, url, network
        self.cohort = Cohort("demo", app.config["SECRET_KEY"], size)
        self.statuses = []
        """Of every reply, with None for no reply."""
        self.tabs = []
        self._ending = threading.Event()
        self._pool = ThreadPoolExecutor(size)

    def __enter__(self):
        self._seats = [self._pool.submit(self._play, seat) for seat in range(self.cohort.size)]
        return self

    def __exit__(self, failure, *_):
        self._ending.set()
        self._pool.shutdown()
        for seat in self._seats:
            seat.result()
        if not failure:
            self._check_logs()

    def wait_for(self, status, times=1):
        """Until that many more requests have ended so."""
        wanted = self.statuses.count(status) + times
        wait_until(lambda: self.statuses.count(status) >= wanted or any(seat.done() for seat in self._seats))

    def _play(self, seat):
        with OverHttp(self.url) as http:
            noted = partial(self._note, self.network(http, seat))
            transport = Retrying(noted, 10 * PATIENCE_SECONDS, sleep=lambda seconds: time.sleep(seconds / 10))
            while True:
                self.tabs.append(tab := Tab(transport, self.cohort.link(), FastPace(batches=seat % 2 == 0)))
                assert take_part(tab, self.cohort.person(seat)) == "complete"
                if self._ending.is_set():
                    return

    def _note(self, transport, path, body):
        try:
            reply = transport(path, body)
        except NoReply:
            self.statuses.append(None)
            raise
        self.statuses.append(reply.status)
        return reply

    def _check_logs(self):
        assert set(self.statuses) <= {200, 302, 503, None}
        with self.app.app_context():
            runs = {run.token: run for run in db.session.scalars(select(Run))}
            assert runs.keys() == {tab.token for tab in self.tabs}
            for tab in self.tabs:
                run = runs[tab.token]
                log = db.session.scalars(
                    select(StoredEvent).filter_by(run_id=run.id).order_by(StoredEvent.seq)
                )
                assert [(event.seq, event.kind, event.node, event.client_ms) for event in log] == [
                    (sent["seq"], sent["kind"], sent.get("node"), sent["client_ms"]) for sent in tab.stored
                ]
                assert replay(run) == RunState.model_validate_json(run.state)
                trials = db.session.scalars(select(TrialRow.trial).filter_by(run_id=run.id, practice=False))
                assert (run.status, sorted(trials)) == ("complete", [1, 2, 3, 4])
