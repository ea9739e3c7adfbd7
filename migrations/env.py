"""Alembic's entry point, for `app.storage.migrate` and for `flask db` alike."""

from alembic import context
from sqlalchemy import Connection

from app.storage.database import Base, db


def run_on(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=Base.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run_on(given)
else:
    with db.engine.begin() as own:
        run_on(own)
