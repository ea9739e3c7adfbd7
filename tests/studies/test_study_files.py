import json

import pytest

from app.studies.faults import StudyFaults
from app.studies.loading import PRESETS, decode_study_file, parse_study_file, preset_text
from app.studies.starter import starter_text
from app.studies.study import Study
from tests.support.server import extending, study_file


def paper(study, condition):
    place = study.timeline(condition).places["quiz"]
    return place.step.paper(place)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_survives_storage(preset):
    file = study_file(preset)
    stored = Study.from_document(json.loads(json.dumps(file.study.to_document())))

    assert stored.boards == file.study.boards
    for condition, timeline in file.study.timelines.items():
        assert stored.timelines[condition].steps == timeline.steps


@pytest.mark.parametrize("preset", PRESETS)
def test_a_new_study_file_changes_nothing_but_the_name(preset):
    new = parse_study_file(starter_text("mine", preset), "other").study.to_document()

    assert new == study_file(preset).study.to_document() | {"name": "mine"}


def test_the_standard_web_and_its_printed_variant():
    board, printed = (study_file(name).study.boards["web"] for name in ("scarcity", "scarcity-as-printed"))

    assert board.positions[:5] == ((0, 0), (0, -1), (0, -2), (1, -2), (-1, -2))
    assert board.environment.priors[2].values == (-8, -4, 4, 8)
    assert printed.environment.priors[2].values == (-24, -12, 12, 24)


def test_instructions_practice_and_quiz_follow_the_design():
    study = extending(
        """
        conditions.scarcity.steps.web.feedback_share = 0.5
        environments.web = { branching = [2, 2], values = [[-5, 5], { mean = 0, sd = 15 }] }
        steps.web.click_cost = 3
        """
    ).study
    instructions = study.timeline("scarcity").places["instructions"]

    assert [paper(study, condition).key["fee"] for condition in study.timelines] == ["$3", "$1.50"]
    assert paper(study, "control").key["range"] == "−$30 to $30"
    assert "$1.50" in str(instructions.step.shown_pages(instructions))
    assert study.timeline("scarcity").steps["practice"].paid_click_cost == 1.5
    assert study.boards["practice"].environment.tree == study.boards["web"].environment.tree


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ("[-48, 48]", "$5 $10 $25 $50"),
        ("[-500, 20]", "$50 $100 $250 $500"),
        ("[0, 1]", "$0.10 $0.25 $0.50 $1"),
    ],
)
def test_the_surveys_scale_follows_the_values(values, scale):
    place = extending(f"environments.web.values = {values}").study.timeline("control").places["web_survey"]

    assert place.step.asked(place)[0]["options"][:4] == [f"Up to {size}" for size in scale.split()]


def test_wording_follows_the_theme_the_unit_and_a_ragged_tree_of_normal_values():
    study = extending(
        """
        [environments.web]
        theme = "flight"
        unit = "€"
        nodes = [{ id = 0, children = [1, 2] }, { id = 1 }, { id = 2, children = [3] }, { id = 3 }]
        values = { mean = 1, sd = 10.2 }
        """
    ).study
    places = study.timeline("scarcity").places.values()
    read = " ".join(" ".join(p.wording.plain(text).split()) for p in places for _, text in p.step.texts())

    assert [word for word in ("spider", "node", "$") if word in read] == []
    assert "up to 2 moves" in read
    assert "usually between **−€19** and **€21**" in read


def test_a_removed_step_leaves_the_timeline_and_the_conditions():
    study = extending("steps.stroop_again = false\nsteps.stroop_after = false").study

    assert "stroop_after" not in study.design.timeline
    assert study.design.conditions["scarcity"].skip == ("stroop_intro", "stroop_before")


def test_a_page_named_rule_merges_like_any_other():
    page = (
        extending("steps.stroop_intro.pages.rule.text = 'Mine'")
        .study.design.steps["stroop_intro"]
        .pages["rule"]
    )

    assert (page.text, page.picture) == ("Mine", "stroop")


def test_wording_stays_text():
    study = extending('steps.consent.text = "<script>x</script> [a](javascript:x) ![b](http://c/d)"').study
    place = study.timeline(None).places["consent"]
    html = place.wording.html(place.step.text)

    assert [markup for markup in ("<script", 'href="javascript', "<img") if markup in html] == []


def test_a_file_saved_on_windows_is_the_same_study():
    saved = preset_text("scarcity").replace("\n", "\r\n").encode("utf-8-sig")
    study = parse_study_file(decode_study_file(saved), "scarcity").study

    assert study.to_document() == study_file("scarcity").study.to_document()
    with pytest.raises(StudyFaults, match="line 2: this is not UTF-8"):
        decode_study_file('\ntitle = "£"'.encode("cp1252"))


@pytest.mark.parametrize(
    ("pay", "said"),
    [
        ("pay.base = 2", "minutes and pays £2.00, plus a bonus."),
        ("pay.base = 0", "minutes, and you can earn a bonus."),
        ("pay = { base = 0, bonus = false }", "minutes. We record"),
    ],
)
def test_consent_promises_only_the_pay_that_there_is(pay, said):
    place = extending(pay, "minimal").study.timeline(None).places["consent"]

    assert said in place.wording.html(place.step.text).striptags()
