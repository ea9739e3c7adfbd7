"""Filling a study with simulated participants: `mouselab simulate`."""

from app.accounts import audit
from app.admin.jobs import board, runner
from app.storage.studies import StoredStudy
from app.studies.steps.base import count

MAX_SIMULATED = 2000


def start_simulation(stored: StoredStudy, participants: int) -> None:
    name, description = stored.name, count(participants, "simulated participant")
    job_id = board.claim(stored, "simulation", description)
    audit.record("started a simulation", name, description)
    runner.start(
        job_id, lambda mouselab: mouselab("simulate", "--study", name, "--participants", str(participants))
    )
