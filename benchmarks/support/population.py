"""A database with thousands of finished participants: a few simulated ones, and copies of them."""

from itertools import pairwise
from random import Random
from typing import Any

from flask import Flask
from pydantic_core import to_json
from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    Text,
    cast,
    func,
    insert,
    select,
    text,
    type_coerce,
    update,
)
from sqlalchemy.types import NullType

from app.runs.catalog import store_named
from app.runs.state import RunState
from app.simulation.cohort import Cohort
from app.storage.database import Base, db
from app.storage.runs import Mode

ORIGINALS = 20

_RUNS = Base.metadata.tables["runs"]
_BY_RUN = [Base.metadata.tables[name] for name in ("events", "trials", "stroop_responses", "responses")]


def populate(app: Flask, study: str, size: int, mode: Mode = "live") -> int:
    """Fill a database that has no runs. Returns the number of events."""
    store_named(study)
    list(Cohort(study, app.config["SECRET_KEY"], min(size, ORIGINALS)).in_process(app, 3600))
    db.session.commit()
    with db.engine.begin() as connection:
        postgres = connection.dialect.name == "postgresql"
        if postgres:
            # Checking each copy's foreign key would take most of the time.
            connection.execute(text("SET LOCAL session_replication_role = replica"))
            # With no statistics yet, the planner would read all the copies to find the originals.
            connection.execute(text("SET LOCAL enable_seqscan = off"))
        connection.execute(update(_RUNS).values(mode=mode))
        _add_reveal_times(connection)
        for offset in range(ORIGINALS, size, ORIGINALS):
            _copy_originals(connection, offset)
        if postgres:
            connection.execute(text("SELECT setval('runs_id_seq', max(id)) FROM runs"))
        events = connection.execute(select(func.sum(_RUNS.c.next_seq - 1))).scalar_one()
    with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        # What the database would long since have done by itself.
        for statement in (
            ("VACUUM ANALYZE", "CHECKPOINT") if postgres else ("PRAGMA wal_checkpoint(TRUNCATE)",)
        ):
            connection.exec_driver_sql(statement)
    return int(events)


def _add_reveal_times(connection: Connection) -> None:
    """A browser sends a click's with its next event. Simulated participants have no line, and send none."""
    events, rng = Base.metadata.tables["events"], Random(0)
    for run_id, stored in connection.execute(select(_RUNS.c.id, _RUNS.c.state)).all():
        state, own = RunState.model_validate_json(stored), events.c.run_id == run_id
        for click, after in pairwise(connection.execute(select(events).where(own).order_by("seq")).all()):
            if click.kind == "click":
                reveal = {"node": click.node, "ms": round(rng.uniform(20, 200), 1), "wait_ms": 0.0}
                details = (after.details or {}) | {"reveal_times": [reveal]}
                # Spelt as the server spells it, without spaces.
                spelt = type_coerce(to_json(details).decode(), NullType())
                connection.execute(update(events).where(own, events.c.seq == after.seq).values(details=spelt))
                state.tally.add_reveals([reveal["ms"]])
        connection.execute(update(_RUNS).filter_by(id=run_id), {"state": state.model_dump_json()})


def _copy_originals(connection: Connection, offset: int) -> None:
    def copy(table: Table, key: str, **changed: ColumnElement[Any]) -> None:
        changed[key] = table.c[key] + offset
        rows = select(*(changed.get(column.name, column) for column in table.c)).where(
            table.c[key] <= ORIGINALS
        )
        connection.execute(insert(table).from_select(table.c.keys(), rows))

    suffix = cast(_RUNS.c.id + offset, Text)
    copy(_RUNS, "id", token=_RUNS.c.token + suffix, entry_key=_RUNS.c.entry_key + suffix)
    for table in _BY_RUN:
        copy(table, "run_id")
