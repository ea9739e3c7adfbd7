"""Clumsy hands, a restless window and a clock that jumps."""

import pytest

from tests.support.browser_studies import only_steps


def test_a_double_click_is_one_fee_and_one_move(person, actions):
    person.page.dblclick("[data-node='3']", force=True)
    assert person.inspect(3).fees == "$1"
    person.page.dblclick("[data-move='1']", force=True)
    person.look()

    assert actions() == [("click", 3), ("move", 1)]


def test_a_held_key_two_keys_and_shift_are_one_move_each(person, actions):
    keyboard = person.page.keyboard
    for _ in range(5):
        keyboard.down("ArrowUp")
    keyboard.up("ArrowUp")
    assert person.look().walked == [1]

    for key in ("ArrowUp", "ArrowLeft", "ArrowLeft"):
        keyboard.down(key)
    for key in ("ArrowUp", "ArrowLeft"):
        keyboard.up(key)
    assert person.look().walked == [1, 2]

    keyboard.press("Shift+ArrowRight")
    person.look()
    assert actions() == [("move", 1), ("move", 2), ("move", 3)]


def test_nothing_counts_out_of_turn(arrive, network, actions):
    person = arrive(only_steps("web"))
    person.play_until(phase="ready")
    person.press("[data-node='3']")
    person.page.keyboard.press("ArrowUp")
    person.press("[data-node='0']")
    person.page.keyboard.press("ArrowDown")
    person.page.keyboard.press("ArrowLeft")
    person.press("[data-node='3']")
    person.look()

    assert actions() == [("move", 9)]
    assert network.refusals == []


def test_held_keys_two_keys_caps_lock_and_shift_are_one_stroop_answer_each(arrive, export):
    person = arrive(only_steps("stroop_before", settings="steps.stroop_before = { blocks = 1, items = 6 }"))
    person.play_until(phase="word")
    keyboard = person.page.keyboard

    def next_word():
        person.look("[data-phase=word]", after_ms=500)
        person.look("[data-phase=word]", after_ms=400)

    person.look(after_ms=400)
    keyboard.down("r")
    next_word()
    keyboard.down("r")
    keyboard.up("r")
    keyboard.down("g")
    keyboard.down("b")
    next_word()
    keyboard.down("b")
    keyboard.up("g")
    keyboard.up("b")
    # What Caps Lock, Shift and a Cyrillic layout send.
    keyboard.press("Y")
    next_word()
    keyboard.press("Shift+B")
    keyboard.press("g")
    next_word()
    for kind in ("keydown", "keyup"):
        person.page.dispatch_event("body", kind, {"key": "\u043a", "code": "KeyR"})
    next_word()
    person.answer_word("green")

    stroop = export()["stroop"]
    assert [row["response"] for row in stroop] == ["red", "green", "yellow", "blue", "red", "green"]
    assert [row["rt_ms"] for row in stroop[:5]] == ["400"] * 5


def test_a_reaction_time_runs_from_the_frame_to_the_keys_own_stamp_however_busy_the_page(arrive, export):
    three_words = only_steps("stroop_before", settings="steps.stroop_before = { blocks = 1, items = 3 }")
    person = arrive(three_words, real_time=True)
    person.page.evaluate(
        """() => {
            const realFrame = requestAnimationFrame;
            window.intervals = [];
            window.requestAnimationFrame = (draw) => realFrame((ms) => draw((window.frameMs = ms)));
            addEventListener("keydown", (event) => {
                if (event.key !== " ") intervals.push(event.timeStamp - frameMs);
                while (performance.now() < event.timeStamp + 100);
            }, true);
        }"""
    )
    person.play_to_the_end()

    measured = [float(row["rt_ms"]) for row in export()["stroop"]]
    assert measured == pytest.approx(person.page.evaluate("intervals"), abs=0.06)


def test_a_double_click_or_a_held_enter_turns_one_page(arrive):
    person = arrive(only_steps("instructions", "web"))
    person.go_on()
    for count in (1, 2):
        person.page.hover("main .primary")
        person.page.mouse.down(click_count=count)
        person.page.mouse.up(click_count=count)
        assert person.look().screen.endswith("/2")

    for _ in range(2):
        person.tab_to("main .primary")
        person.page.keyboard.down("Enter")
        assert person.look().screen.endswith("/3")


def test_losing_focus_leaving_full_screen_and_shrinking_are_summed(arrive, export):
    person = arrive(only_steps("device", "web"), {"viewport": {"width": 1280, "height": 720}})
    page = person.page
    person.go_on()
    person.press("[data-part=full-screen]")
    person.look("[data-part=full-screen][hidden]")
    person.play_until(phase="playing")
    page.evaluate(
        """new Promise((resolve) => {
            document.addEventListener("fullscreenchange", () => resolve());
            document.exitFullscreen();
        })"""
    )
    for away_ms in (2000, 3000):
        # A headless page never loses focus by itself.
        page.evaluate("dispatchEvent(new Event('blur'))")
        person.look(after_ms=away_ms)
        page.evaluate("dispatchEvent(new Event('focus'))")
    person.resize(800, 500)
    person.look(after_ms=1000)

    assert "3" in person.inspect(3).known
    (row,) = export()["participants"]
    summed = [row[column] for column in ("n_focus_losses", "away_seconds", "n_fullscreen_exits", "n_shrinks")]
    assert summed == ["2", "5", "1", "1"]


@pytest.mark.parametrize("jump_ms", [3_600_000, -3_600_000])
def test_the_devices_clock_jumping_changes_no_wait_and_no_time(person, export, jump_ms):
    person.inspect(3)
    person.page.evaluate(
        """(jump) => {
            const Real = Date;
            window.Date = class extends Real {
                constructor(...given) { super(...(given.length ? given : [Real.now() + jump])); }
                static now() { return Real.now() + jump; }
            };
        }""",
        jump_ms,
    )
    assert person.look(after_ms=2000).minimum == "5"
    person.inspect(4)

    first, second = [row for row in export()["events"] if row["kind"] == "click"]
    assert [float(second[name]) - float(first[name]) for name in ("client_ms", "elapsed_ms")] == [2000, 2000]
