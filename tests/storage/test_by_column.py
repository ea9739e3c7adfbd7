import json
from random import Random

import pytest
from sqlalchemy import insert

from app.storage.by_column import read_lists
from app.storage.database import db
from app.storage.runs import StoredEvent
from tests.support.participant import Participant
from tests.support.server import add_study


@pytest.mark.both_databases
def test_every_value_comes_back_exactly_and_in_order(app):
    run_id, rng = Participant.from_prolific(app, add_study(app, "demo")).run.id, Random(0)
    times = [0.1 + 0.2, 1e300, 5e-9, 2**53 / 3, *(round(rng.uniform(0, 1e7), n % 12) for n in range(500))]
    kind, details = 'a "b" \\ \n é 😀', {"text": '"é"\n'}
    rows = [
        {"run_id": run_id, "seq": seq, "kind": kind, "client_ms": ms, "server_ms": 2**42, "details": details}
        for seq, ms in enumerate(times, 2)
    ]
    columns = list(StoredEvent.__table__.c["client_ms", "kind", "node", "details"])
    with app.app_context():
        db.session.execute(insert(StoredEvent), rng.sample(rows, len(rows)))
        *lists, lines = read_lists(db.session.connection(), columns, [run_id])
        nobodys = read_lists(db.session.connection(), columns, [0])

    read = [json.loads(values)[1:] for values in lists]
    assert read[0] == times
    assert (set(read[1]), set(read[2])) == ({kind}, {None})
    assert list(map(json.loads, lines.split("\n")[1:])) == [details] * len(times)
    assert nobodys == [None] * 4
