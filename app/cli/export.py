"""`mouselab export`."""

from pathlib import Path
from typing import Any

import click

from app.cli.database import data_option, opened


@click.command()
@click.option("--study", "study_name", required=True, metavar="NAME")
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write."
)
@click.option("--include-simulated", is_flag=True, help="Add simulated participants.")
@click.option("--include-previews", is_flag=True, help="Add previews.")
@click.option("--anonymous", is_flag=True, help="Leave out free text, Prolific ids and clock times.")
@click.option("--format", type=click.Choice(["dataset", "mcl-toolbox"]), default="dataset", show_default=True)
@data_option
def export(study_name: str, out: Path, data: Path, **choices: Any) -> None:
    """Write a study's data to a folder."""
    from rich.console import Console

    from app.accounts import audit
    from app.export.selection import Options
    from app.export.writing import write_folder
    from app.runs.catalog import require_study
    from app.storage.database import database_name, if_writable
    from app.studies.steps.base import count

    options = Options(**choices)
    with opened(data):
        stored = require_study(study_name)
        with Console(stderr=True).status("Reading") as status:
            written = write_folder(stored.id, options, out, lambda name: status.update(f"Writing {name}"))
        with if_writable("the log entry of an export"):
            audit.record("exported", stored.name, f"to a folder ({options})")
        click.echo(f"Wrote {count(written, 'participant')} to {out}, from {database_name()}.")
        if not written:
            click.echo("Only live runs count, unless you add --include-simulated or --include-previews.")
