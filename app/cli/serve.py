"""`mouselab serve`."""

import os
from pathlib import Path

import click

from app.cli.database import data_option, opened


@click.command()
@click.option(
    "--study", "studies", multiple=True, metavar="NAME|FILE", help="May be repeated. Default: all presets."
)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one."
)
@click.option(
    "--workers", type=click.IntRange(1, 256), default=min(os.cpu_count() or 1, 4), help="Server processes."
)
@data_option
def serve(studies: tuple[str, ...], host: str, port: int, workers: int, data: Path) -> None:
    """Migrate the database, load the studies, and serve them."""
    from app.runs.catalog import store_named, study_at
    from app.serving import listen, run_server
    from app.storage.database import database_name
    from app.studies.loading import PRESETS

    listener = listen(host, port)
    address = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{listener.getsockname()[1]}"
    with opened(data) as app:
        click.echo(f"Database: {database_name()}")
        versions = [store_named(name) for name in studies or PRESETS]
        for version in versions:
            # Loaded before the workers fork, so they share one copy.
            study_at(version.id)
            click.echo(f"  {version.study.name}: {version.study.status}, version {version.number}")
        click.echo(f"\nTry it:  {address}/s/{versions[0].study.name}")
    run_server(app, listener, workers)
