"""Every condition of every preset, from the link to the completion code."""

from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

import pytest
from sqlalchemy import select

from app.storage.database import db
from app.storage.runs import StoredEvent, StroopRow, TrialRow
from tests.support.participant import Participant
from tests.support.server import add_study


def rows(person, model):
    run_id = person.run.id
    with person.app.app_context():
        return db.session.scalars(select(model).filter_by(run_id=run_id).order_by(model.seq)).all()


def one_of_each(app, study, conditions):
    add_study(app, study)
    people = [Participant.from_prolific(app, study).finish() for _ in range(conditions)]
    for person in people:
        assert (person.run.status, person.view["setup"]["code"]) == ("complete", "CHANGEME1")
        assert person.replayed_state() == person.state
        assert [event.seq for event in rows(person, StoredEvent)] == list(range(1, person.next_seq))
    return {person.run.condition: person for person in people}


def scored(person):
    return [trial for trial in rows(person, TrialRow) if not trial.practice]


def pence(amount):
    return max(0, int(Decimal(amount).to_integral_value(ROUND_HALF_UP)))


@pytest.mark.both_databases
def test_scarcity(app):
    people = one_of_each(app, "scarcity", 2)
    control, scarce = scored(people["control"]), scored(people["scarcity"])

    assert [(t.trial, t.block, t.feedback_shown) for t in control] == [(n, 1, True) for n in range(1, 31)]
    assert [trial.trial for trial in scarce] == list(range(1, 121))
    assert Counter(trial.block for trial in scarce if trial.feedback_shown) == {1: 8, 2: 8, 3: 7, 4: 7}
    for condition, fee in {"control": 1, "scarcity": 0.25}.items():
        person = people[condition]
        assert {trial.details["click_cost"] for trial in rows(person, TrialRow)} == {fee}
        total = sum(trial.score if trial.feedback_shown else -fee for trial in scored(person))
        assert person.state.tally.total == total
        assert person.run.bonus_pence == min(200, pence(Decimal(total) / 6))

    stroop = rows(people["control"], StroopRow)
    assert set(Counter((row.block, row.congruency) for row in stroop).values()) == {30}
    assert {row.block for row in stroop} == set(range(1, 11))
    assert all((row.word == row.ink) == (row.congruency == "congruent") for row in stroop)
    assert rows(people["scarcity"], StroopRow) == []


def test_shaping(app):
    people = one_of_each(app, "shaping", 2)
    control, feedback = scored(people["control"]), scored(people["feedback"])

    assert {tuple(trial.details["delays"]) for trial in control} == {(3, 3, 3)}
    assert all(len(t.details["pseudo_rewards"]) == len(t.details["verdicts"]) == 3 for t in feedback)
    assert {trial.details["seconds_per_point"] for trial in control + feedback} == {0.9}
    orders = [[trial.details["rewards"] for trial in trials] for trials in (control, feedback)]
    assert orders[0] != orders[1]
    assert sorted(orders[0]) == sorted(orders[1])
    for person in people.values():
        assert person.run.bonus_pence in [pence(Decimal(str(trial.score)) * 5) for trial in scored(person)]


def test_tutor(app):
    people = one_of_each(app, "tutor", 3)

    for condition, judged_actions in {"none": 0, "action": 1, "meta": 2}.items():
        trials = scored(people[condition])
        assert [len(trial.details["losses"]) for trial in trials] == [judged_actions] * 10 + [0] * 20
        assert [trial.block for trial in trials] == [1] * 10 + [2] * 20
