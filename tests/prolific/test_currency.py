from tests.support.prolific_study import PAGE

MUST_BE_TICKED = 'type="checkbox" name="currency_checked" required'


def confirmation_page(study):
    return study.experimenter.post(f"{PAGE}/bonuses", run=study.ticked("/bonuses")).text


def test_the_api_never_pays_in_another_currency(study, prolific):
    (finisher,) = study.finishers(139)
    prolific.currency = "USD"
    assert "Prolific pays this study in USD, but pay.currency in the study file is GBP" in study.sync()
    page = confirmation_page(study)
    assert ("Pay £1.39 now" in page, "read the list as USD" in page) == (False, True)
    assert "These amounts are in GBP, and Prolific would pay USD. Nothing was paid." in study.pay()
    assert (prolific.calls["set_up"], study.payments) == (0, [])
    assert study.make_list() == f"{finisher.pid},1.39\n"


def test_the_experimenter_vouches_for_a_currency_only_if_prolific_does_not_say(study, prolific):
    (finisher,) = study.finishers(139)
    study.sync()
    assert MUST_BE_TICKED not in confirmation_page(study)
    prolific.currency = None
    assert MUST_BE_TICKED in confirmation_page(study)
    unticked = study.confirmation()
    del unticked["currency_checked"]
    for route in ("/bonuses/pay", "/bonuses/list"):
        assert "Check the currency on Prolific" in study.post(route, **unticked)
    assert study.payments == []
    study.pay()
    assert finisher.bonus_payments == [139]
