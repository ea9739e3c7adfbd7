"""Two studies that differ only in their secrets must send the browser the same bytes."""

import json

from tests.support.browser_studies import only_steps


def study_with_secrets(name, hidden_value, shown, key, code):
    values = [0, 2, *[hidden_value] * 11]
    return only_steps(
        "web",
        "quiz",
        settings=f"""
        name = "{name}"
        endings.complete.code = "{code}"
        environments.web.problems = [{values}]
        steps.web = {{ trials = 1, feedback_share = {shown}, scale_click_cost = false, show_total = false }}
        [steps.quiz.questions]
        range = false
        bonus = false
        rounds_differ = false
        score_shown = false
        fee.answer = "{key}"
        """,
    )


def test_all_traffic_is_the_same_whatever_is_hidden(arrive, network):
    def traffic(*secrets):
        before = len(network.exchanges)
        person = arrive(study_with_secrets(*secrets), profile={})
        person.play_until(phase="playing")
        person.inspect(1)
        for node in (1, 2, 3):
            person.move(node)
        person.play_to_the_end()
        token = person.token
        replies = [
            (each.path.replace(token, ""), each.reply.replace(token.encode(), b""))
            for each in network.exchanges[before:]
        ]
        files = {
            reply for reply in replies if reply[0].startswith("/static/") and not reply[0].endswith(".svg")
        }
        return files, [reply for path, reply in replies if path.startswith("/run/")]

    first_files, first = traffic("first", 48, 1, "$5", "ALPHA")
    second_files, second = traffic("second", -24, 0, "$10", "BETA")

    assert first_files == second_files
    differing = [(json.loads(a), json.loads(b)) for a, b in zip(first, second, strict=True) if a != b]
    after_the_last_move, at_the_ending = differing
    assert [reply["view"]["data"].pop("score") for reply in after_the_last_move] == [97, None]
    assert after_the_last_move[0] == after_the_last_move[1]
    assert [reply["view"]["setup"]["code"] for reply in at_the_ending] == ["ALPHA", "BETA"]
