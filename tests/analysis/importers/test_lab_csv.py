from random import Random

import pytest

from app.analysis import load
from app.errors import UserError
from tests.support.environments import WEB
from tests.support.lab_data import lab_rows, without, write_lab


def clicks_of(row):
    return [int(node) for node in row["queries"]["click"]["state"]["target"]]


def test_reads_clicks_from_their_own_column_without_the_stop(tmp_path):
    rows = lab_rows(WEB)
    relatives = [
        {
            "WID": f"w{row['pid']}",
            "state_rewards": row["stateRewards"],
            "clicks": [*clicks_of(row), 0],
            "path": row["path"][1:],
            "Score": row["score"],
        }
        for row in rows
    ]
    data = load(write_lab(tmp_path, relatives))
    assert list(data.trials.clicks) == [clicks_of(row) for row in rows]
    assert data.included() == ["w0", "w1", "w2", "w3"]


def test_keeps_the_fee_for_a_repeated_click(tmp_path):
    rows = [{**row, "clicks": clicks_of(row)} for row in lab_rows(WEB)]
    rows[0].update(clicks=[3, 3, 4], score=rows[0]["score"] + len(clicks_of(rows[0])) - 3)
    trial = load(write_lab(tmp_path, without(rows, "queries"))).participant("0").trials[0]
    assert (trial.clicks, trial.click_cost, trial.fees) == ((3, 4), 1, 3)


def test_orders_trials_by_their_index_and_reads_a_repeated_row_once(tmp_path):
    rows = [{**row, "trial_index": float(place % 15)} for place, row in enumerate(lab_rows(WEB))]
    data = load(write_lab(tmp_path, Random(0).sample([*rows, rows[0]], 61)))
    assert [trial.score for trial in data.participant("0").trials] == [row["score"] for row in rows[:15]]
    assert any("was read once" in note for note in data.notes)


def test_keeps_and_marks_those_who_did_not_finish(tmp_path):
    people = [
        {"pid": pid, "completed": pid != 1, "feedback": ["none", "Meta", "meta"][pid % 3], "arm": "a"}
        for pid in range(6)
    ]
    write_lab(tmp_path, lab_rows(WEB, pids=range(5))[:-3], people)
    data = load(tmp_path)
    assert list(data.participants.status) == [
        "complete",
        "active",
        "complete",
        "complete",
        "active",
        "active",
    ]
    assert set(data.participants.condition) == {"none", "Meta"}
    assert set(load(tmp_path, condition_column="arm").participants.condition) == {"a"}
    with pytest.raises(UserError, match="column named wing"):
        load(tmp_path, condition_column="wing")


@pytest.mark.parametrize(
    "damage", [{"queries": "{u'click"}, {"stateRewards": ""}, {"path": [0, 99]}, {"score": "?"}]
)
def test_reports_an_unreadable_row_and_excludes_its_participant(tmp_path, damage):
    rows = lab_rows(WEB)
    rows[20].update(damage)
    data = load(write_lab(tmp_path, rows))
    assert sum("mouselab-mdp.csv, row 22" in note for note in data.notes) == 1
    assert (len(data.trials), data.included()) == (59, ["0", "2", "3"])


def test_keeps_a_trial_whose_path_is_broken(tmp_path):
    rows = lab_rows(WEB)
    rows[0]["path"] = [0, 1, 6, 7]
    data = load(write_lab(tmp_path, rows))
    assert data.participant("0").trials[0].path == ()
    assert any("without a path" in note and "row 2" in note for note in data.notes)
