"""A study's report: `mouselab export`, then `mouselab analyze`. The result is a zip of its folder."""

import shutil
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from app.accounts import audit
from app.admin.jobs import board, runner
from app.errors import UserError
from app.runs.removal import scratch_folder
from app.storage.studies import StoredStudy


def start_report(stored: StoredStudy, include_simulated: bool) -> None:
    description = "live and simulated participants" if include_simulated else "live participants"
    job_id = board.claim(stored, "report", description)
    audit.record("built the report", stored.name, f"of {description}")
    # Anything there now was left by a server that stopped.
    shutil.rmtree(scratch_folder(stored.id), ignore_errors=True)
    folder, name = scratch_folder(stored.id) / str(job_id), stored.name
    dataset, out = folder / name, folder / "report.d"
    # Anonymous, because a report is made to be passed on.
    options = ["--anonymous", *(["--include-simulated"] if include_simulated else [])]

    def work(mouselab: runner.Command) -> bytes:
        try:
            mouselab("export", "--study", name, "--out", dataset, *options)
            mouselab("analyze", dataset, "--out", out)
            return Path(shutil.make_archive(str(out), "zip", out)).read_bytes()
        except UserError as error:
            raise UserError(str(error).replace(str(dataset), name)) from None
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    runner.start(job_id, work)


def report_page(archive: bytes) -> bytes:
    with ZipFile(BytesIO(archive)) as files:
        return files.read("report.html")
