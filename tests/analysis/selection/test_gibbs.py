import numpy as np
import pytest
from scipy import stats

from app.analysis.models import MODEL_NAMES
from app.analysis.selection.fits import ConditionFits, Fit
from app.analysis.selection.gibbs import select
from app.analysis.selection.partitions import families_of


def evidence_for(*winners_by_repeat):
    return ConditionFits(
        Fit(str(person), "c", model, 5000.0 if model == winner else 9000.0)
        for winners in winners_by_repeat
        for person, winner in enumerate(winners)
        for model in MODEL_NAMES
    )


def standings(fits, partition, always_feedback=False):
    return select(fits, families_of(fits.models, partition, always_feedback), 200, seed=1)


def test_decisive_evidence_gives_the_dirichlet_posterior():
    fits = evidence_for(["self"] * 12 + ["env+pseudo"] * 6 + ["vanilla-zero"] * 2)
    shares = {family: found["share"] for family, found in standings(fits, "mechanism").items()}
    assert shares == pytest.approx(
        {"vanilla": 3 / 24, "self": 13 / 24, "combination": 1 / 24, "env": 7 / 24}, abs=0.005
    )
    pseudo, posterior = standings(fits, "pseudo_rewards")["with"], stats.beta(7, 15)
    assert pseudo["interval"] == pytest.approx(posterior.interval(0.95), abs=0.005)
    assert pseudo["exceedance"] == pytest.approx(posterior.sf(0.5), abs=0.005)


def test_env_counts_as_vanilla_where_feedback_is_always_shown():
    fits = evidence_for(["env"] * 8)
    assert list(standings(fits, "mechanism", True)) == ["vanilla", "self", "combination"]
    assert standings(fits, "self_evaluation", True)["without"]["share"] == pytest.approx(0.9, abs=0.01)
    assert standings(fits, "self_evaluation", False)["without"]["share"] == pytest.approx(0.1, abs=0.01)


def test_without_evidence_a_large_family_has_no_advantage():
    shares = [found["share"] for found in standings(evidence_for([None] * 3), "mechanism").values()]
    assert shares == pytest.approx([0.25] * 4, abs=0.01)


def test_bootstraps_average_over_repeats():
    bics = {"self": (0, 200), "env": (100, 100)}
    fits = ConditionFits(Fit(str(n), "c", m, bic) for n in range(10) for m in bics for bic in bics[m])
    found = select(fits, families_of(fits.models, "mechanism", False), 2000, seed=0)["self"]
    mixture = sum(
        stats.binom(10, 0.5).pmf(k) * stats.beta(k + 1, 11 - k).cdf(found["interval"][0]) for k in range(11)
    )
    assert found["share"] == pytest.approx(0.5, abs=0.01)
    assert np.isclose(mixture, 0.025, atol=0.006)
