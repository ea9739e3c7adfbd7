import pytest

from tests.support.experimenter import Experimenter
from tests.support.participant import Participant
from tests.support.server import add_study
from tests.support.studies import DASHBOARD_STUDY


@pytest.fixture
def experimenter(app):
    add_study(app, DASHBOARD_STUDY)
    return Experimenter(app)


@pytest.fixture
def enter(app, experimenter):
    return lambda **ids: Participant.from_prolific(app, "test", **ids)
