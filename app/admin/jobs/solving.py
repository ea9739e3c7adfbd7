"""Saving a study from the dashboard. Any optimal policy that it needs is found in another process."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from sqlalchemy import select

from app.runs.catalog import save_study
from app.storage.database import add_unless_there, db
from app.storage.studies import StoredSolution, StudyVersion
from app.studies.loading import StudyFile
from app.task.environment import Environment
from app.task.solver import solve


def solve_and_save(file: StudyFile) -> StudyVersion:
    """Solving here would load numba into the server, and hold up the participants of this worker."""
    for key, problem in file.study.solutions_needed.items():
        if db.session.scalar(select(StoredSolution.key).filter_by(key=key)) is None:
            with ProcessPoolExecutor(1, get_context("spawn")) as elsewhere:
                content = elsewhere.submit(_solved, *problem).result()
            add_unless_there(StoredSolution(key=key, content=content))
    return save_study(file)


def _solved(environment: Environment, click_cost: float) -> bytes:
    return solve(environment, click_cost).to_bytes()
