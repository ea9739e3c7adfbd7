"""What a study file's writer is told when it is wrong, or may not be what they meant."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.studies.faults import StudyFaults
from app.studies.loading import parse_study_file
from app.studies.starter import starter_text
from app.studies.study import Study
from app.studies.toml_text import key_lines
from tests.support.server import extending, study_file


def added_warnings(text, preset="scarcity"):
    """Those that the preset does not have already."""
    own = [warning.cause for warning in study_file(preset).warnings]
    return [warning for warning in extending(text, preset).warnings if warning.cause not in own]


CYCLE = """[environments.web]
nodes = [
  { id = 0, children = [1] },
  { id = 1, children = [2] },
  { id = 2, children = [1] },
]"""
DEEP_TUTOR = "environments.web = { branching = [4, 4, 4], values = [[1, 2, 3, 4, 5, 6]] }\n"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (
            "[steps.web]\ntrails = 3",
            'line 3: steps.web.trails: there is no key "trails"; did you mean "trials"?',
        ),
        ("titel = 'x'", 'line 2: titel: there is no key "titel"; did you mean "title"?'),
        (
            "[conditions.scarcity.steps.web]\nBlocks = 2",
            'conditions.scarcity.steps.web.Blocks: there is no key "Blocks"; did',
        ),
        ("[pay.bonus]\nmaximun = 1", 'pay.bonus.maximun: there is no key "maximun"; did you mean "maximum"?'),
        (
            "[steps.new]\nkind = 'planing'",
            'line 3: steps.new.kind: there is no kind "planing"; did you mean "planning"?',
        ),
        ("[steps.new]\nkind = 'planning'", "line 2: steps.new.environment: this key is required"),
        ("timeline = ['consent', 'wbe']", 'line 2: timeline: there is no step "wbe"'),
        ("timeline = ['web', 'comments']", "must begin with the study's one consent step"),
        ("steps.web.environment = 'wbe'", 'steps.web.environment: there is no environment "wbe"'),
        (CYCLE, "line 6: environments.web.nodes[2].children: the nodes form a cycle: 1 -> 2 -> 1"),
        ("environments.web.branching = [9, 9, 9]", "at most 200 nodes"),
        ("environments.web.branching = [3, 2]", "the tree is 2 deep, but there are values for 3 depths"),
        ("environments.web.values = [[-4, 4], 8, [9]]", "needs a list of its own"),
        ("environments.practice.theme = 'flight'", "this is taken from web, so set it there"),
        ("conditions.contrl = false", "conditions.contrl: false removes what the preset has"),
        ("conditions.control.trials = 3", "change a step as in steps.web.trials"),
        ("steps.about_you.questions.gender.options = ['']", "every option comes out empty"),
        ("steps.webb.trials = 3", "a new step needs a kind"),
        ("steps.web.delays = 'shaping'", 'should be a table, as { rule = "..." }'),
        ("environments.web.values = [{ values = [1, 2], probabilities = [0.5, 0.4] }]", "add up to 0.9"),
        ("environments.web.problems = [[0, 1]]", "problems[0]: a problem lists 13 values"),
        (
            "[steps.quiz.questions.fee]\nanswer = '$3'",
            'line 3: steps.quiz.questions.fee.answer: the answer "$3" is not among',
        ),
        (
            "[conditions.scarcity.steps.web]\nblocks = 7",
            "line 3: conditions.scarcity.steps.web.blocks: 120 trials cannot",
        ),
        (
            "steps.web.feedback_share = 0.25",
            "0.25 of 30 trials is 7.5, not a whole number of trials (in condition control)",
        ),
        ("steps.web.trials = 4999", "at most 5,000 trials"),
        ("steps.stroop_before.items = 100", "three equal kinds"),
        ("steps.consent.text = '{{ fees }}'", 'there is no variable "fees"; did you mean "fee"?'),
        ("steps.consent.text = '{{ fee }}'", "must read the same in all of them"),
        ("steps.consent.text = '{{ fee.__class__ }}'", "only {{ variable }} and {% if ... %}"),
        ("pay.base = 4.505", "pay.base"),
        ("pay.base = = 1", "line 2: this is not valid TOML"),
        ("[endings]\n[endings]", "The file has this table further up"),
        ("title = “Pilot”", 'Text needs straight "quotes"'),
        ("pay.base = 4,50", "decimals take a point"),
        (DEEP_TUTOR + "steps.web.delays.rule = 'meta'", "steps.web.delays: the optimal tutor needs an exact"),
        (f"environments.web.problems = [{[0] * 13}]\nsteps.web.delays.rule = 'meta'", "a problem holds 0"),
        ("pay.bonus = false\nsteps.web.delays.rule = 'shaping'", "set seconds_per_point"),
        pytest.param("#" * 2**20, "at most 1 MB", id="too large"),
    ],
)
def test_a_fault_is_named_with_its_place(text, fault):
    with pytest.raises(StudyFaults) as raised:
        extending(text)

    assert fault in str(raised.value)


def test_a_delay_that_gives_away_a_withheld_score_is_a_warning():
    (warning,) = added_warnings("steps.web.delays = { rule = 'action', max_seconds = 60 }")

    assert "gives away" in warning.cause
    assert warning.cause.endswith("(in condition scarcity)")
    assert added_warnings("steps.web.delays.rule = 'meta'") == []


@pytest.mark.parametrize(
    ("preset", "text", "key", "cause"),
    [
        (
            "demo",
            "environments.web = { branching = [150], values = [1, 50] }",
            "environments.web",
            "hard to read",
        ),
        ("demo", "steps.extra.kind = 'stroop'", "steps.extra", "not in the timeline"),
        ("demo", "pay.bonus.full_at = 121", "pay.bonus.full_at", "scores 120"),
        ("demo", "environments.practice.branching = [2]", "steps.practice.environment", "looks different"),
        (
            "demo",
            f"environments.web.problems = {[[0] + [48] * 12] * 4}",
            "environments.web.values",
            "holds 48",
        ),
        (
            "demo",
            "steps.web = { scale_click_cost = false, delays.rule = 'meta' }",
            "steps.web.delays",
            "too many",
        ),
        ("tutor", "steps.training.click_cost = 2", "steps.test", "differs from training in fee"),
        (
            "shaping",
            "environments.flight.values = { mean = 0, sd = 10 }",
            "environments.flight.values",
            "mean 4.5",
        ),
    ],
)
def test_what_may_not_be_meant_is_a_warning(preset, text, key, cause):
    (warning,) = added_warnings(text, preset)

    assert (warning.key, cause in warning.cause) == (key, True)


def test_lines_pass_over_what_is_inside_text():
    lines = key_lines('a = """\n[b]\nc = 1\n"""\n[[d.e]]\n[[d.e]]\n"f g" = [\n  [1],\n  [2]\n]\nh = 1 # [i\n')

    assert ("b",) not in lines
    assert [lines["d", "e", 1, *path] for path in (("f g",), ("f g", 1), ("h",))] == [7, 9, 11]


def paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths(inner, (*path, key))


def as_toml(value):
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{json.dumps(k)} = {as_toml(v)}" for k, v in value.items() if v is not None)
            + "}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


scalars = st.one_of(
    st.booleans(),
    st.integers(-2, 5),
    st.sampled_from([10**9, 10**30, "web", "quiz", "meta", "shaping", "{{ fee }}", "{% if", "moves < fee"]),
    st.floats(),
    st.text(max_size=4),
)
values = (
    scalars | st.lists(scalars, max_size=3) | st.dictionaries(st.sampled_from(["rule", "kind", "x"]), scalars)
)


@settings(max_examples=150)
@given(st.sampled_from(["demo", "shaping", "tutor"]), st.data())
def test_a_spoilt_file_gives_faults_or_a_study_that_can_be_stored(preset, data):
    document = study_file(preset).study.to_document()
    for environment in document["environments"].values():
        del environment["problems"][2:]
    *parents, key = data.draw(st.sampled_from(list(paths(document))[1:]))
    table = document
    for parent in parents:
        table = table[parent]
    table[key] = data.draw(values)
    text = "\n".join(f"{name} = {as_toml(value)}" for name, value in document.items())

    with suppress(StudyFaults):
        study = parse_study_file(text, "test").study
        stored = Study.from_document(json.loads(json.dumps(study.to_document())))
        assert [t.seconds for t in stored.timelines.values()] == [t.seconds for t in study.timelines.values()]


@given(st.text("[]{}=\"'#.,\\\n a1", max_size=30))
def test_any_text_gives_faults_and_no_traceback(text):
    with pytest.raises(StudyFaults):
        parse_study_file(text, "test")


def chain(parts):
    return ".".join(["a"] * parts)


def pages(text, count):
    return "".join(
        f"steps.overview.pages.p{n} = {{ title = 'T', text = '{n}{text}' }}\n" for n in range(count)
    )


OVERSIZE = {
    "dotted key": (f"{chain(20_000)} = 1", "line 2: a key may have at most 16 parts"),
    "dotted table": (f"\n[[ {chain(20_000)} ]]", "line 3: a key may have at most 16 parts"),
    "key after a comma in a text": (f'x = {{ a = ",", {chain(99)} = "z" }}', "at most 16 parts"),
    "quoted parts": ('"\\"" . ' * 99 + "a", "at most 16 parts"),
    "many tables": ("".join(f"[t{n}.{chain(15)}]\n" for n in range(4000)), "at most 50,000 keys"),
    "deep tables": ("x = " + f"{{ {chain(16)} = " * 99 + "1" + "}" * 99, "line 2: x: lists and tables may"),
    "many texts": (f"conditions.control.skip = {['x'] * 10_001}", "at most 10,000 texts"),
    "long text": (f"steps.web.title = '{'{{fee}}' * 140_000}'", "steps.web.title: a text may have at most"),
    "many placeholders": (pages("{{fee}}" * 1400, 99), "placeholders may have at most 50,000 characters"),
    "many brackets": (pages("![" * 3000, 2), "p1.text: a study's texts may have at most 5,000 square"),
    "long condition": (f"steps.overview.pages.plan.when = '{'1<' * 30_000}1'", "placeholders may have"),
    "long number": (f"seed = {'9' * 5000}", "at most 100 digits"),
    "long hexadecimal": (f"title = 0x{'f' * 5000}", "line 2: title: a number may have at most 100 digits"),
    "number in wording": (pages(f"{{{{ {'9' * 5000} }}}}", 1), "p0.text: a number may have at most"),
    "infinity in wording": (pages("{% if fee < 1e999 %}a{% endif %}", 1), "p0.text: a number may have"),
    "number in an ending": (f"endings.complete.text = '{{{{ {'9' * 5000} }}}}'", "endings.complete.text: a"),
}


@pytest.mark.parametrize("case", OVERSIZE)
def test_a_file_past_a_limit_is_refused_with_the_limit(case):
    text, fault = OVERSIZE[case]
    with pytest.raises(StudyFaults) as raised:
        extending(text)

    assert fault in str(raised.value)


@pytest.mark.parametrize(
    ("before", "after"), [("conditions.scarcity = false\n", ""), ("", "[conditions]\nscarcity = false\n")]
)
def test_removing_a_condition_from_a_new_file_points_to_the_table_that_is_left(before, after):
    table = "[conditions.scarcity.steps.web]"
    text = before + starter_text("mine", "scarcity") + after
    with pytest.raises(StudyFaults) as raised:
        parse_study_file(text, "mine")

    (fault,) = raised.value.faults
    assert text.splitlines()[fault.line - 1] == table
    assert f"delete the table {table}" in fault.cause
    assert list(parse_study_file(text.partition(table)[0] + after, "mine").study.timelines) == ["control"]


def test_a_line_added_at_the_end_of_a_file_is_told_where_it_belongs():
    with pytest.raises(StudyFaults, match="move this one above the first table"):
        parse_study_file(starter_text("mine", "scarcity") + "conditions.scarcity = false", "mine")


def test_removing_every_condition_leaves_a_default_one():
    assert list(extending("conditions = { control = false, scarcity = false }").study.timelines) == [
        "default"
    ]


OWN_STEPS = """timeline = ["consent", "practice", { counterbalance = ["b", "a"] }]
steps.a = { kind = "planning", environment = "web", trials = 1 }
steps.b = { kind = "planning", environment = "web", trials = 1 }
"""


def test_a_fault_in_an_inherited_step_is_given_once_and_on_no_other_steps_line():
    with pytest.raises(StudyFaults) as raised:
        extending(OWN_STEPS, "minimal")

    assert str(raised.value) == (
        'steps.practice.rehearses: there is no scored planning step "web"; choose from a, b '
        "(this step comes from minimal)"
    )


@pytest.mark.parametrize("holder", ["conditions.dear", "factors.fee.dear"])
def test_a_treatment_of_a_step_that_nobody_plays_is_warned_of(holder):
    others = f'steps.practice.rehearses = "a"\n{holder.replace("dear", "cheap")} = {{}}'
    text = f"{OWN_STEPS}{others}\n{holder}.steps.web.click_cost = 4"

    assert [str(warning) for warning in added_warnings(text, "minimal")] == [
        f"line 7: {holder}.steps.web: this step is not in the timeline, so nobody will see it"
    ]
