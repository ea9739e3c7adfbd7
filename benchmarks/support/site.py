"""A temporary installation: its data folder, its database and its server."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Flask

from app.cli.database import opened
from benchmarks.support.processes import family
from benchmarks.support.released import CURRENT, Code
from tests.support.postgres import Postgres, find_programs
from tests.support.server import ServerProcess

DATABASES = ("sqlite", "postgres")


def parser_with_databases(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    return parser


def available(databases: Sequence[str]) -> list[str]:
    if "postgres" in databases and not find_programs():
        print("PostgreSQL is not installed, and is left out.")
        return [name for name in databases if name != "postgres"]
    return list(databases)


@dataclass
class Site:
    folder: Path
    postgres: Postgres | None
    database_url: str | None
    code: Code = CURRENT

    @contextmanager
    def app(self) -> Iterator[Flask]:
        with opened(self.folder, DATABASE_URL=self.database_url) as app:
            yield app

    def evaluate(self, module: str, call: str) -> str:
        """The printed result of a call to a function of the site's own code, which may use `app`."""
        program = (
            f"import sys; from app.cli.database import opened; from {module} import *\n"
            f"with opened(sys.argv[1], DATABASE_URL=sys.argv[2]) as app: print({call})"
        )
        return self.code.python("-c", program, self.folder, self.database_url or "").strip()

    def populate(self, study: str, size: int, mode: str = "live") -> int:
        """Returns the number of events."""
        return int(self.evaluate("benchmarks.support.population", f"populate(app, *{study, size, mode})"))

    def remove_runs_after(self, run_id: int) -> None:
        delete = f"db.session.execute(text('DELETE FROM runs WHERE id > {run_id}'))"
        self.evaluate("benchmarks.support.population", f"{delete}, db.session.commit()")

    def sign_in_link(self) -> str:
        return self.evaluate("tests.support.experimenter", "link_for_owner(app)")

    def serve(self, study: str, workers: int, without: str | None = None) -> ServerProcess:
        program = ("-m", "benchmarks.support.without", without) if without else ("-m", "app")
        arguments = ("--study", study, "--workers", workers)
        return ServerProcess(
            self.folder, *arguments, database_url=self.database_url, program=program, env=self.code.env
        )

    def database_processes(self) -> list[int]:
        if self.postgres is None:
            return []
        return family(int((self.postgres.folder / "data" / "postmaster.pid").read_text().split()[0]))


@contextmanager
def new_site(database: str, code: Code = CURRENT) -> Iterator[Site]:
    """Both databases write through to the disk that holds the temporary folder, as they do in use."""
    os.environ.pop("MOUSELAB_PUBLIC_URL", None)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="mouselab-bench-")))
        if database == "sqlite":
            yield Site(folder, None, None, code)
        else:
            postgres = Postgres(find_programs(), durable=True)
            stack.callback(postgres.remove)
            yield Site(folder, postgres, postgres.new_database(), code)
