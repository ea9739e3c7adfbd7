"""Bringing a database up to this release's schema."""

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, text

from app.errors import UserError
from app.folders import MIGRATIONS
from app.storage.database import db

_MIGRATION_LOCK = 0x6D6F7573


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def migrate() -> None:
    """All or nothing, and under a lock, so that servers which start together migrate once."""
    with db.engine.connect() as connection:
        sqlite = connection.dialect.name == "sqlite"
        if sqlite:
            # SQLite alters a table by copying and dropping it, and the drop must not cascade.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
        try:
            command.upgrade(alembic_config(connection), "head")
            connection.commit()
        except CommandError as error:
            raise UserError(f"This database is from a later release of mouselab-server ({error}).") from None
        finally:
            connection.invalidate()
