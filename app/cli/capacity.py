"""`mouselab capacity`."""

import os
import re
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from app.cli.serve import workers_option
from app.errors import UserError

if TYPE_CHECKING:
    from app.simulation.crowd import Stage

_FIRST_CROWD = 100


@click.command()
@click.option(
    "--up-to",
    type=click.IntRange(1, 10_000),
    default=3000,
    show_default=True,
    help="The largest crowd to try.",
)
@click.option(
    "--seconds", type=click.IntRange(1, 60), default=10, show_default=True, help="How long each crowd plays."
)
@click.option(
    "--postgres",
    is_flag=True,
    help="Make the scratch database on the PostgreSQL server that DATABASE_URL names. Default: SQLite.",
)
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, writable=True, path_type=Path),
    default=".",
    help="Where to make the scratch folder. Choose the disk that holds your data. Default: here.",
)
@workers_option
def capacity(up_to: int, seconds: int, postgres: bool, folder: Path, workers: int) -> None:
    """Measure how many people can play at once on this computer.

    It starts a server of its own on a scratch database, which it deletes afterwards, and has ever larger
    crowds play there. That takes a few minutes and all of the processor, so do it before a study opens.
    """
    import asyncio

    from app.server.running import raise_open_files_limit
    from app.simulation.crowd import Crowd, ended_by_stalls

    async def measure(port: int, secret: str) -> list["Stage"]:
        stages = []
        async with Crowd.gathering(port, secret) as crowd:
            async for stage in crowd.grow(_FIRST_CROWD, up_to, seconds):
                click.echo(stage)
                stages.append(stage)
        return stages

    if sys.platform != "win32":
        up_to = min(up_to, raise_open_files_limit() - 100)
    if os.environ.get("DATABASE_URL", "").startswith("postgres") and not postgres:
        click.echo("Your studies use PostgreSQL. To measure that in place of SQLite, add --postgres.")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="mouselab-capacity-", dir=folder)))
        url = stack.enter_context(_scratch_postgresql()) if postgres else ""
        click.echo(f"Starting a server with a scratch {'PostgreSQL' if postgres else 'SQLite'} database.")
        secret = secrets.token_hex(32)
        port = stack.enter_context(_scratch_server(scratch, url, secret, workers))
        stages = asyncio.run(measure(port, secret))
    if ended_by_stalls(stages):
        click.echo(
            "Most clicks were still quick, so brief stalls ended the test, and the answer may be too low."
            " Another program may be using the disk or the processor. Run this again when it is quiet."
        )
    click.echo(_verdict(stages, up_to))


def _verdict(stages: list["Stage"], up_to: int) -> str:
    from app.simulation.crowd import QUICK_MS, QUICK_SHARE, most_at_once

    promise = f"{QUICK_SHARE:.0%} of their clicks answered within {QUICK_MS} ms"
    if not (most := most_at_once(stages)):
        return (
            f"Even {stages[0].playing:,} people could not play at once with {promise}. Is this computer busy?"
        )
    about = "At least" if stages[-1].was_quick and most == up_to else "About"
    return f"{about} {most:,} people can play at once on this computer, with {promise}."


@contextmanager
def _scratch_server(data: Path, database_url: str, secret: str, workers: int) -> Iterator[int]:
    """Gives its port. No setting of the real server reaches it, and it ends with this process."""
    from app.simulation.crowd import STUDY

    env = {
        name: value for name, value in os.environ.items() if not name.startswith(("MOUSELAB_", "PROLIFIC_"))
    }
    options = ["--data", data, "--study", STUDY, "--host", "127.0.0.1", "--port", 0, "--workers", workers]
    with (
        (log := data / "server.log").open("w") as errors,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "app", "--as-job", "serve", *map(str, options)],
            env=env | {"DATABASE_URL": database_url, "MOUSELAB_SECRET_KEY": secret},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            start_new_session=True,
        ) as server,
    ):
        try:
            ports = (re.match(r"Listening on .*:(\d+)$", line) for line in server.stdout or ())
            if not (port := next(filter(None, ports), None)):
                raise UserError(f"The scratch server did not start:\n{log.read_text()}")
            yield int(port[1])
        finally:
            server.communicate()


@contextmanager
def _scratch_postgresql() -> Iterator[str]:
    """The address of a new database beside the real one."""
    from sqlalchemy import NullPool, create_engine
    from sqlalchemy.exc import DBAPIError

    from app.storage.database import database_url

    url, name = (
        database_url(Path(), os.environ.get("DATABASE_URL")),
        f"mouselab_capacity_{secrets.token_hex(4)}",
    )
    if url.get_backend_name() != "postgresql":
        raise UserError("--postgres needs DATABASE_URL, such as postgresql://USER:PASSWORD@HOST/DATABASE.")

    def run(statement: str) -> None:
        try:
            with create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as connection:
                connection.exec_driver_sql(statement)
        except DBAPIError as error:
            raise UserError(f"PostgreSQL could not {statement}: {error.orig}") from None
        except ModuleNotFoundError:
            raise UserError("PostgreSQL needs the postgres extra: pip install '.[postgres]'") from None

    run(f"CREATE DATABASE {name}")
    try:
        # A dbname in the query would outrank the new name.
        yield url.set(database=name).difference_update_query(["dbname"]).render_as_string(hide_password=False)
    finally:
        run(f"DROP DATABASE {name} WITH (FORCE)")
