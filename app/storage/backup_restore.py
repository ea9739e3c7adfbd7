"""Filling a database from a backup: at the backup's own schema, which is then migrated like any other."""

import json
import zlib
from base64 import urlsafe_b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from pydantic_core import from_json
from sqlalchemy import JSON, Connection, MetaData, Table, insert, select, text
from sqlalchemy.exc import OperationalError

from app.errors import UserError
from app.storage.backup import Progress
from app.storage.backup_format import (
    FORMAT_VERSION,
    MANIFEST,
    ROWS_AT_A_TIME,
    Manifest,
    SavedTable,
    is_binary,
    member_name,
)
from app.storage.database import Base, db
from app.storage.migrate import changing_schema, known_revisions, upgrade

_OTHER_CLIENTS = text(
    "SELECT count(*) FROM pg_stat_activity"
    " WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()"
    " AND backend_type = 'client backend'"
)


def holds_data() -> bool:
    with db.engine.connect() as connection:
        return any(
            connection.execute(select(table).limit(1)).first() for table in Base.metadata.sorted_tables
        )


def is_in_use() -> bool:
    """Whether another process is connected. A server caches designs by ids that a restore reuses."""
    db.session.remove()
    db.engine.dispose()
    with db.engine.connect() as connection:
        if connection.dialect.name != "sqlite":
            return bool(connection.scalar(_OTHER_CLIENTS))
        try:
            for statement in ("PRAGMA busy_timeout=500", "PRAGMA locking_mode=EXCLUSIVE", "BEGIN EXCLUSIVE"):
                connection.exec_driver_sql(statement)
        except OperationalError:
            return True
        finally:
            connection.invalidate()
    return False


def read_manifest(path: Path) -> Manifest:
    with _archive(path) as archive:
        fields = json.loads(archive.read(MANIFEST))
        if fields["format"] > FORMAT_VERSION or fields["schema_revision"] not in known_revisions():
            raise UserError(f"{path} is from a later release of mouselab-server. Upgrade, then restore it.")
        return Manifest.model_validate(fields)


def restore(path: Path, progress: Progress = lambda done, total: None) -> Manifest:
    """Replace everything in the migrated database. All or nothing."""
    manifest, done = read_manifest(path), 0
    with changing_schema() as connection:
        Base.metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
        upgrade(connection, manifest.schema_revision)
        for table in _tables_as_they_are(connection):
            if saved := manifest.tables.get(table.name):
                for rows in _saved_rows(path, table, saved):
                    connection.execute(insert(table), rows)
                    done += len(rows)
                    progress(done, manifest.rows)
                _set_last_id(connection, table, saved.last_id)
        if done != manifest.rows:
            raise UserError(f"{path} is damaged: it lists {manifest.rows:,} rows and holds {done:,}.")
        upgrade(connection)
    return manifest


@contextmanager
def _archive(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, NotImplementedError):
        raise UserError(f"{path} is damaged, or is not a file that `mouselab backup` wrote.") from None


def _tables_as_they_are(connection: Connection) -> list[Table]:
    """Read from the database, because the models describe only the newest schema. Parents come first."""
    metadata = MetaData()
    metadata.reflect(connection)
    for table in metadata.sorted_tables:
        for column in table.columns:
            if isinstance(column.type, JSON):
                column.type.none_as_null = True
    return metadata.sorted_tables


def _saved_rows(path: Path, table: Table, saved: SavedTable) -> Iterator[list[dict[str, Any]]]:
    with _archive(path) as archive, archive.open(member_name(table)) as member:
        binary = [name for name in saved.columns if is_binary(table.columns[name])]
        while lines := list(islice(member, ROWS_AT_A_TIME)):
            rows = [dict(zip(saved.columns, from_json(line), strict=True)) for line in lines]
            for row in rows:
                row |= {name: urlsafe_b64decode(row[name]) for name in binary if row[name] is not None}
            yield rows


def _set_last_id(connection: Connection, table: Table, last_id: int | None) -> None:
    if last_id is None:
        return
    values = {"table": table.name, "column": table.primary_key.columns[0].name, "id": last_id}
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :id)"), values)
    else:
        connection.execute(text("SELECT setval(pg_get_serial_sequence(:table, :column), :id)"), values)
