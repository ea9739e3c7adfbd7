"""Seeing a job through in a thread. Heavy work is left to `mouselab` commands at low priority."""

import atexit
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from flask import Flask, current_app, g
from sqlalchemy.exc import OperationalError

from app.admin.jobs import board
from app.errors import UserError
from app.storage.database import db

Command = Callable[..., None]
"""Runs `mouselab` with these arguments, and raises `UserError` if it fails."""
Work = Callable[[Command], bytes | None]

_HEARTBEAT_SECONDS = 2
_LONGEST_MINUTES = 120
_NICENESS = 10


def start(job_id: int, work: Work) -> None:
    app: Flask = current_app._get_current_object()  # type: ignore[attr-defined]
    threading.Thread(target=_see_through, args=(app, job_id, work), name=f"job {job_id}", daemon=True).start()


def start_light(job_id: int, work: Callable[[], bytes | None]) -> None:
    """For work that mostly waits on the network, and so needs no process. It logs as whoever started it."""
    app: Flask = current_app._get_current_object()  # type: ignore[attr-defined]
    actor = g.get("actor", "the server")

    def with_heartbeat(_: Command) -> bytes | None:
        g.actor, ended = actor, threading.Event()
        heart = threading.Thread(target=_beat_until, args=(app, job_id, ended), daemon=True)
        heart.start()
        try:
            return work()
        finally:
            # Or a lock that the work still holds would keep the last beat waiting.
            db.session.rollback()
            ended.set()
            heart.join()

    start(job_id, with_heartbeat)


def _beat_until(app: Flask, job_id: int, ended: threading.Event) -> None:
    with app.app_context():
        while not ended.wait(_HEARTBEAT_SECONDS):
            _is_still_wanted(job_id)


def _is_still_wanted(job_id: int) -> bool:
    try:
        return board.vouch_for(job_id)
    except OperationalError:
        # A busy database is no reason to throw the work away.
        db.session.rollback()
        return True


def _see_through(app: Flask, job_id: int, work: Work) -> None:
    with app.app_context():
        try:
            board.vouch_for(job_id, status="done", result=work(partial(_run, job_id)))
        except (UserError, OSError) as error:
            board.vouch_for(job_id, status="failed", failure=str(error))


def _run(job_id: int, *arguments: str | Path) -> None:
    # In an empty folder, so that no file can be mistaken for a study's name or for a module.
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "app", *map(str, arguments)],
            cwd=folder,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=output,
        )
        atexit.register(process.kill)
        try:
            _lower_priority(process.pid)
            _wait(job_id, process)
        finally:
            process.kill()
            process.wait()
            atexit.unregister(process.kill)
        if process.returncode:
            output.seek(0)
            said = output.read().strip()
            current_app.logger.error("mouselab %s failed: %s", arguments[0], said)
            cause = said.rpartition("\n")[2].removeprefix("Error: ")
            raise UserError(cause or f"mouselab {arguments[0]} was ended, perhaps for want of memory.")


def _environment() -> dict[str, str]:
    return os.environ | {
        "MOUSELAB_DATA": str(current_app.config["DATA"]),
        "DATABASE_URL": db.engine.url.render_as_string(hide_password=False),
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


def _lower_priority(process_id: int) -> None:
    if sys.platform != "win32":
        # It may have ended already, or have begun lower still.
        with suppress(ProcessLookupError, PermissionError):
            os.setpriority(os.PRIO_PROCESS, process_id, _NICENESS)


def _wait(job_id: int, process: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + _LONGEST_MINUTES * 60
    while time.monotonic() < deadline:
        if not _is_still_wanted(job_id):
            raise UserError("It was stopped.")
        with suppress(subprocess.TimeoutExpired):
            process.wait(_HEARTBEAT_SECONDS)
            return
    raise UserError(f"It was stopped after {_LONGEST_MINUTES} minutes.")
