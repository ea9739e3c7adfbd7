"""Saving a study from the dashboard. Any optimal policy that it needs is found in another process."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from app.runs.catalog import save_study, solved, store_solutions
from app.storage.studies import StudyVersion
from app.studies.loading import StudyFile
from app.task.environment import Environment


def solve_and_save(file: StudyFile) -> StudyVersion:
    store_solutions(file.study, _solved_elsewhere)
    return save_study(file)


def _solved_elsewhere(environment: Environment, click_cost: float) -> bytes:
    """Solving here would load numba into the server, and hold up the participants of this worker."""
    with ProcessPoolExecutor(1, get_context("spawn")) as elsewhere:
        return elsewhere.submit(solved, environment, click_cost).result()
