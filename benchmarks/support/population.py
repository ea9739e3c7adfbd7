"""A database with thousands of finished participants: a few simulated ones, and copies of them."""

from typing import Any

from flask import Flask
from sqlalchemy import ColumnElement, Connection, Table, Text, cast, func, insert, select, text, update

from app.runs.catalog import store_named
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
