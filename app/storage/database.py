"""The connection to SQLite or PostgreSQL."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from flask import Flask, current_app
from flask_sqlalchemy import SQLAlchemy
from pydantic_core import from_json
from sqlalchemy import JSON, URL, BigInteger, Connection, Double, MetaData, Text, event, make_url
from sqlalchemy.exc import (
    ArgumentError,
    DisconnectionError,
    IntegrityError,
    InternalError,
    OperationalError,
    TimeoutError,
)
from sqlalchemy.orm import DeclarativeBase, mapped_column, registry

from app.errors import UserError

Moment = Annotated[int, mapped_column(BigInteger)]

# The database is down, locked, full or read-only. The same request may well succeed later.
UNAVAILABLE = (OperationalError, InternalError, TimeoutError)
CONNECTIONS_PER_PROCESS = 8

# The first with RETURNING.
_OLDEST_SQLITE = (3, 35)
_SQLITE_LOCK_WAIT_SECONDS = 20
_SQLITE_WRITER = threading.Lock()
_SQLITE_PRAGMAS = (
    # A reply promises that the event has reached the disk.
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
    # The log grows for as long as an export holds its snapshot. This shrinks it afterwards.
    f"journal_size_limit={16 * 2**20}",
)
# A host that vanishes closes no connection, and would otherwise hold a thread for a quarter of an hour.
_POSTGRES_TIMEOUTS = {"connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 10}


class DamagedDatabase(UserError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The database ({database_name()}) is damaged: {cause}. "
            "`mouselab restore --replace BACKUP` sets it aside and restores a backup."
        )


class Base(DeclarativeBase):
    # Named constraints are what let a migration alter a table in SQLite.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    registry = registry(
        metadata=metadata,
        type_annotation_map={str: Text, float: Double, dict[str, Any]: JSON(none_as_null=True)},
    )


db = SQLAlchemy(model_class=Base, session_options={"expire_on_commit": False})


def database_url(data_folder: Path, given: str | None) -> URL:
    if not given:
        return URL.create("sqlite", database=str(data_folder / "mouselab.db"))
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        raise UserError("DATABASE_URL should look like postgresql://USER:PASSWORD@HOST/DATABASE.") from None
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() not in ("postgresql", "sqlite"):
        raise UserError(f"DATABASE_URL names {url.drivername}; only PostgreSQL and SQLite are supported.")
    return url


def connect(app: Flask, url: URL) -> None:
    sqlite = url.get_backend_name() == "sqlite"
    if sqlite and sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise UserError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and 3.35 or later is needed. "
            "Use a newer Python, or PostgreSQL."
        )
    defaults = {"timeout": _SQLITE_LOCK_WAIT_SECONDS} if sqlite else _POSTGRES_TIMEOUTS
    chosen = {*url.query, *(["connect_timeout"] if "PGCONNECT_TIMEOUT" in os.environ else [])}
    options: dict[str, int | None] = {name: value for name, value in defaults.items() if name not in chosen}
    if threshold := url.normalized_query.get("prepare_threshold"):
        # The driver would take the address's text for a number.
        options["prepare_threshold"] = int(threshold[-1]) if threshold[-1].isdecimal() else None
    app.config["SQLALCHEMY_DATABASE_URI"] = url
    app.config["SQLALCHEMY_ENGINE_OPTIONS"] = {
        # A failed statement's parameters would put run tokens and answers in the log.
        "hide_parameters": True,
        "connect_args": options,
        # An export spends much of its time on this, and Python's own parser takes four times as long.
        "json_deserializer": from_json,
        "pool_size": CONNECTIONS_PER_PROCESS,
        # The connection that was used last has the warmest caches.
        "pool_use_lifo": True,
    }
    try:
        db.init_app(app)
    except ModuleNotFoundError:
        raise UserError("PostgreSQL needs the postgres extra: pip install '.[postgres]'") from None
    with app.app_context():
        if sqlite:
            event.listen(db.engine, "connect", _configure_sqlite)
        else:
            event.listen(db.engine, "checkout", _replace_if_closed)
            if not threshold:
                event.listen(db.engine, "connect", _prepare_nothing_behind_a_pooler)


def _prepare_nothing_behind_a_pooler(connection: Any, _: object) -> None:
    """A pooler may give each transaction another session. It shows itself by a made-up process id."""
    if connection.execute("SELECT pg_backend_pid()").fetchone()[0] != connection.info.backend_pid:
        connection.prepare_threshold = None
    connection.rollback()


def _replace_if_closed(connection: Any, *_: object) -> None:
    """After PostgreSQL restarts, every pooled connection is dead. A ping would cost each click a wait."""
    try:
        # The first read may find only the server's last words.
        connection.pgconn.consume_input()
        connection.pgconn.consume_input()
    except connection.OperationalError as error:
        raise DisconnectionError from error


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    # If two processes switch a new file to WAL at once, SQLite refuses one without waiting.
    give_up_at = time.monotonic() + _SQLITE_LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up_at:
                raise
            time.sleep(0.01)


def database_warning() -> str | None:
    """Of SQLite's WAL-reset bug, which was mended in 3.51.3 and in two older series."""
    version = sqlite3.sqlite_version_info
    mended = version >= (3, 51, 3) or (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45)
    if mended or db.engine.dialect.name != "sqlite":
        return None
    return (
        f"SQLite {sqlite3.sqlite_version} has a rare bug that can damage a busy database. For a real study, "
        "use PostgreSQL or a Python with SQLite 3.51.3 or later, or take backups as it runs."
    )


def sqlite_error(error: BaseException) -> str:
    """SQLite's name for what went wrong, such as SQLITE_CORRUPT. Empty for others' errors."""
    return getattr(getattr(error, "orig", None), "sqlite_errorname", "")


def keep_to_this_process() -> None:
    """On a full disk, SQLite cannot make the file through which processes share a database, even to read."""

    def without_sharing(_dialect: object, _record: object, names: list[str], options: dict[str, Any]) -> None:
        names[0], options["uri"] = address, True

    address = f"{Path(db.engine.url.database or '').as_uri()}?vfs=unix-excl"
    db.engine.dispose()
    event.listen(db.engine, "do_connect", without_sharing)


def database_name() -> str:
    """The database in use, fit to be shown: it holds no password."""
    url = db.engine.url
    if url.get_backend_name() == "sqlite":
        return f"SQLite, {url.database}"
    host = url.host or url.query.get("host", "localhost")
    return f"PostgreSQL, {url.database} on {host}{f':{url.port}' if url.port else ''}"


def add_unless_there(row: Base) -> bool:
    """Add and commit, unless a row with the same unique key is there or gets in first."""
    try:
        with writers_turn(db.session.connection()):
            db.session.add(row)
            db.session.commit()
    except IntegrityError:
        db.session.rollback()
        return False
    return True


@contextmanager
def writers_turn(connection: Connection) -> Iterator[None]:
    """SQLite has one writer, and the rest sleep longer and longer between tries. A queue is quicker."""
    # One that has begun may hold SQLite's own lock, for which the head of the queue is waiting.
    if connection.dialect.name != "sqlite" or connection.connection.in_transaction:
        yield
        return
    with _SQLITE_WRITER, ExitStack() as turn:
        if sys.platform != "win32":
            import fcntl

            # Processes queue for the folder: to close the file itself would undo SQLite's locks on it.
            # Where a file system has no such locks, SQLite's waiting still does.
            with suppress(OSError):
                folder = os.open(Path(connection.engine.url.database or "").parent, os.O_RDONLY)
                turn.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
                turn.callback(fcntl.flock, folder, fcntl.LOCK_UN)
        yield


def brief_connection() -> Connection:
    """For the path of every click. On PostgreSQL each statement commits by itself, until `begin_writing`."""
    connection = db.engine.connect()
    if connection.dialect.name != "sqlite":
        connection.execution_options(isolation_level="AUTOCOMMIT")
    return connection


@contextmanager
def begin_writing(connection: Connection) -> Iterator[None]:
    """A transaction on a `brief_connection`. What the block does not commit is undone."""
    with writers_turn(connection):
        connection.exec_driver_sql("BEGIN")
        try:
            yield
        finally:
            connection.rollback()


@contextmanager
def snapshot() -> Iterator[Connection]:
    """A connection that sees the database as it stood at its first read, and holds up no writer."""
    with db.engine.connect() as connection:
        if connection.dialect.name == "sqlite":
            # The driver begins a transaction only for a write.
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        yield connection


def keep_to_one_core() -> None:
    """For this transaction. PostgreSQL would otherwise give a long query the cores that clicks need."""
    if db.engine.dialect.name != "sqlite":
        db.session.connection().exec_driver_sql("SET LOCAL max_parallel_workers_per_gather = 0")


@contextmanager
def if_writable(what: str) -> Iterator[None]:
    """For a write that must not stand in the way of reading: a full disk is when the data is most wanted."""
    try:
        yield
    except UNAVAILABLE as error:
        db.session.rollback()
        # That expired every loaded row, which a commit would not have.
        for row in list(db.session):
            db.session.refresh(row)
        current_app.logger.error("Could not store %s: %s", what, getattr(error, "orig", error))
