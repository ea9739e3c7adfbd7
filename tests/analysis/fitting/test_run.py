import pytest
from distributed import LocalCluster

from app.analysis.fitting.method import Method
from app.analysis.fitting.run import fit_all
from app.analysis.fitting.workers import Workers
from app.errors import UserError
from tests.support.players import learner

MODELS = ["self", "env+pseudo"]


@pytest.fixture(scope="module")
def people():
    return [learner(seed=n, id=f"=p{n}", feedback_every=2) for n in range(12)]


@pytest.fixture(scope="module")
def expected(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fits")
    fit_all(people, MODELS, folder)
    return (folder / "fits.csv").read_bytes()


def test_processes_give_the_same_file(people, expected, tmp_path):
    fit_all(people, MODELS, tmp_path, workers=Workers(2))
    assert (tmp_path / "fits.csv").read_bytes() == expected
    assert b"\n'=p0," in expected


def test_a_cluster_that_loses_a_worker_gives_the_same_file(people, expected, tmp_path):
    options = {"threads_per_worker": 1, "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, host="127.0.0.1", **options) as cluster:
        nanny, lost = cluster.workers[0], []

        def kill_a_worker_once(done):
            if not lost:
                lost.append(nanny.worker_address)
                nanny.process.process.kill()

        workers = Workers(scheduler=cluster.scheduler_address)
        fit_all(people, MODELS, tmp_path, workers=workers, stage=lambda name, total: kill_a_worker_once)
        assert lost[0] not in cluster.scheduler.workers
        cluster.wait_for_workers(2, timeout=120)
    assert (tmp_path / "fits.csv").read_bytes() == expected


def test_an_interrupted_fit_resumes(people, expected, tmp_path):
    def interrupt(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_all(people, MODELS, tmp_path, stage=lambda name, total: interrupt)
    fits = tmp_path / "fits.csv"
    fits.write_bytes(fits.read_bytes()[:-30])
    assert fit_all(people, MODELS, tmp_path) == 48 - 3
    assert fits.read_bytes() == expected
    assert fit_all(people, MODELS, tmp_path) == 0


def test_fits_made_another_way_are_not_mixed_in(people, tmp_path):
    fit_all(people[:1], MODELS, tmp_path)
    before = (tmp_path / "fits.csv").read_bytes()
    with pytest.raises(UserError, match="made with --seed 0"):
        fit_all(people, MODELS, tmp_path, method=Method(seed=1))
    with pytest.raises(UserError, match="other data for participant =p0"):
        fit_all([learner(seed=99, id="=p0")], MODELS, tmp_path)
    assert (tmp_path / "fits.csv").read_bytes() == before


def test_ids_that_a_spreadsheet_changed_are_not_fitted_twice(tmp_path):
    people, fits = [learner(id="007")], tmp_path / "fits.csv"
    fit_all(people, MODELS, tmp_path)
    fits.write_bytes(fits.read_bytes().replace(b"\n007,", b"\n7,"))
    with pytest.raises(UserError, match="has a participant 7, and inputs"):
        fit_all(people, MODELS, tmp_path)


def test_someone_elses_table_is_not_overwritten(people, tmp_path):
    (tmp_path / "fits.csv").write_text("participant,bic\n1,2\n")
    with pytest.raises(UserError, match="not as `fit` wrote it"):
        fit_all(people, MODELS, tmp_path)
