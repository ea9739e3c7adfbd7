import re

import pytest

from tests.support.prolific_study import PAGE
from tests.support.studies import STUDY_PAGE


def buttons(study, label):
    return re.findall(rf'value="(\w+)">{label}<', study.experimenter.get(PAGE).text)


@pytest.mark.both_databases
def test_a_mismatch_that_is_dealt_with_stays_quiet_until_it_changes(study, prolific):
    (returned,), stranger = study.finishers(139, status="RETURNED"), prolific.add()
    study.sync()
    both = buttons(study, "Dealt with")
    assert "Mismatches 0 2 dealt with" in study.post("/mismatches/mark", mismatch=both)
    assert "has changed since" in study.post("/mismatches/mark", mismatch=both)
    assert "Bonuses owed £0.00 0 people, and 1 held back" in study.sync()
    assert "1 case" not in study.experimenter.read(STUDY_PAGE)
    assert "p0001: Finished, then returned" in study.experimenter.read(STUDY_PAGE + "log")

    stranger.status = "APPROVED"
    assert "Mismatches 1 1 dealt with" in study.sync()
    study.post("/mismatches/flag", mismatch=buttons(study, "Flag again"))
    assert "Finished, then returned: 1 case" in study.experimenter.read(STUDY_PAGE)

    study.post("/mismatches/mark", mismatch=both[1])
    assert both[1] in study.database
    study.erase(returned.run_id)
    assert both[1] not in study.database
