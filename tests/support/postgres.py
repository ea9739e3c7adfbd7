"""A real PostgreSQL server in a temporary folder, reached by a socket in that folder."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg


def find_programs():
    """Debian keeps the server's programs off the PATH."""
    candidates = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True),
        shutil.which("initdb"),
    ]
    return next((Path(found).resolve().parent for found in candidates if found), None)


class Postgres:
    def __init__(self, programs, durable=False):
        self.programs = programs
        self.durable = durable
        self.folder = Path(tempfile.mkdtemp(prefix="mouselab-pg-"))
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()

    def start(self):
        options = f"-k {self.folder} -c listen_addresses='' -c fsync={'on' if self.durable else 'off'}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self, template=None):
        """The URL of a new database, which is empty or a copy of the one named."""
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(host=str(self.folder), user="postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template or 'template1'}")
        return f"postgresql://postgres@/{name}?host={self.folder}"

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, capture_output=True, user=self.user, cwd=self.folder)
