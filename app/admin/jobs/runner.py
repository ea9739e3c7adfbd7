"""Running a job's `mouselab` commands at low priority, watched over by a thread."""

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

from flask import Flask, current_app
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
        try:
            if not board.vouch_for(job_id):
                raise UserError("It was stopped.")
        except OperationalError:
            # A busy database is no reason to throw the work away.
            db.session.rollback()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_HEARTBEAT_SECONDS)
            return
    raise UserError(f"It was stopped after {_LONGEST_MINUTES} minutes.")
