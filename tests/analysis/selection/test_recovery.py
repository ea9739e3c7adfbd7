from app.analysis.selection.fits import ConditionFits, Fit
from app.analysis.selection.recovery import _credit, verdict


def credits_for(*leads_of_self):
    fits = [
        Fit(str(person), "c", model, bic)
        for person, lead in enumerate(leads_of_self)
        for model, bic in (("self", 100), ("vanilla-skip", 100 + lead))
    ]
    return _credit(ConditionFits(fits), False, seed=0)


def test_a_win_by_a_hair_is_no_best_fit():
    credits = credits_for(-0.01, -0.02, 0, 9, -3)
    assert (credits["self"]["best_fit"], credits["vanilla"]["best_fit"]) == (0.2, 0.2)


def test_a_verdict_says_when_it_could_be_chance():
    assert verdict("self", credits_for(*[50] * 8)) == "self gets 0.90 of its own data, the largest."
    assert "the largest, though more --simulations" in verdict("self", credits_for(50, 50, -50))
    assert "less than vanilla, though more --simulations" in verdict("self", credits_for(50, -50, -50))
