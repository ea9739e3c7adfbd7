"""Filling a study with simulated participants: `mouselab simulate`."""

import hashlib
import json

from app.accounts import audit
from app.admin.jobs import board, runner
from app.errors import UserError
from app.runs.catalog import latest_version
from app.storage.studies import StoredStudy
from app.studies.loading import PRESETS, read_study_file
from app.studies.steps.base import count

MAX_SIMULATED = 2000


def start_simulation(stored: StoredStudy, participants: int) -> None:
    name, description = stored.name, count(participants, "simulated participant")
    if _preset_would_replace(stored):
        raise UserError(
            f"This study has the name of the preset {name}. Copy it to another name to simulate it."
        )
    job_id = board.claim(stored, "simulation", description)
    audit.record("started a simulation", name, description)
    runner.start(
        job_id, lambda mouselab: mouselab("simulate", "--study", name, "--participants", str(participants))
    )


def _preset_would_replace(stored: StoredStudy) -> bool:
    """The command loads a preset that it is named, unless the study was last loaded from that preset."""
    if stored.name not in PRESETS:
        return False
    preset = read_study_file(stored.name)
    digest = hashlib.sha256(json.dumps(preset.study.to_document()).encode()).hexdigest()
    return stored.file_digest != digest and latest_version(stored).text != preset.text
