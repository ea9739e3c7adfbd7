"""The floor: a Flask route that commits one row, as durably as we do, and does nothing else."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import Flask, request
from sqlalchemy import Column, Integer, MetaData, Table, create_engine, insert

from app.storage.database import database_url
from benchmarks.support.processes import free_port, listening


def create_app() -> Flask:
    app, engine = Flask(__name__), create_engine(database_url(Path.cwd(), os.environ["DATABASE_URL"]))
    clicks = Table("clicks", MetaData(), Column("id", Integer, primary_key=True), Column("node", Integer))
    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        clicks.create(connection)
    statement = insert(clicks)

    @app.post("/click")
    def click() -> dict[str, bool]:
        with engine.begin() as connection:
            connection.execute(statement, {"node": request.get_json()["node"]})
        return {"stored": True}

    return app


@contextmanager
def serving_bare_flask(folder: Path, url: str | None) -> Iterator[tuple[int, int]]:
    """Its process id and its port."""
    port = free_port()
    options = [f"--bind=127.0.0.1:{port}", "--threads=8", "--keep-alive=600", "--no-control-socket"]
    command = [sys.executable, "-m", "gunicorn", *options, f"{__name__}:create_app()"]
    env = {"DATABASE_URL": url or "", "PYTHONPATH": str(Path(__file__).parents[2])}
    with listening(command, port, folder, env) as pid:
        yield pid, port
