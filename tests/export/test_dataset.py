import ast
import csv
import json
import re

import pytest
from click.testing import CliRunner

from app.accounts.tokens import create_token
from app.cli import main
from app.dataset.cells import unguard_text
from app.dataset.columns import TABLES
from app.export.selection import Options
from app.export.writing import stream_zip
from app.runs.catalog import require_study
from app.runs.entry import simulation_marker
from tests.support.exports import exported, unzipped
from tests.support.participant import Participant, prolific_link
from tests.support.server import add_study

pytestmark = pytest.mark.both_databases

COMMENT = '=HYPERLINK("x")\r\n<script>alert(1)</script>, signed Ünïcode'


@pytest.fixture
def finisher(app):
    return Participant.from_prolific(app, add_study(app, "demo")).finish(COMMENT)


@pytest.fixture
def bearer(app):
    with app.app_context():
        return {"Authorization": f"Bearer {create_token('tests')}"}


def test_the_tables_agree_with_each_other(app, finisher):
    export = exported(app, "demo")
    (person,), events = export["participants"], export["events"]
    scored = [trial for trial in export["trials"] if trial["practice"] == "false"]

    assert (person["status"], person["prolific_pid"]) == ("complete", finisher.run.prolific_pid)
    assert person["bonus"] == f"{finisher.run.bonus_pence / 100:.2f}"
    assert [int(event["seq"]) for event in events] == list(range(1, finisher.next_seq))
    assert [(t["trial"], t["block"]) for t in scored] == [("1", "1"), ("2", "1"), ("3", "2"), ("4", "2")]
    for trial in scored:
        rewards, clicks, path = (json.loads(trial[name]) for name in ("rewards", "clicks", "path"))
        logged = [(e["kind"], int(e["node"])) for e in events if e["trial"] == trial["trial"] and e["node"]]
        assert logged == [("click", node) for node in clicks] + [("move", node) for node in path]
        assert float(trial["score"]) == sum(rewards[node] for node in path) - 0.5
        assert float(trial["expected_score"]) == max(rewards[12], 0) - 1
    assert float(person["score"]) == sum(
        float(trial["score"]) if trial["feedback_shown"] == "true" else -0.5 for trial in scored
    )
    assert len(export["stroop"]) == 6
    assert {(row["table"], row["column"]) for row in export["codebook"]} == {
        (table, column) for table in TABLES for column in export[table][0]
    }


def test_a_comment_stays_text_and_reads_back_unchanged(app, finisher):
    cell = exported(app, "demo")["responses"][-1]["answer"]

    assert cell.startswith("'=")
    assert unguard_text(cell) == COMMENT


@pytest.mark.parametrize("format", ["dataset", "mcl-toolbox"])
def test_the_anonymous_export_has_no_free_text_ids_or_clock_times(app, finisher, format):
    run = finisher.run
    everything = json.dumps(exported(app, "demo", anonymous=True, format=format))

    for secret in ("signed", run.prolific_pid, run.prolific_session_id, run.prolific_study_id, run.token):
        assert secret not in everything
    assert not re.search(r"\d{4}-\d\d-\d\dT|(?<![.\d])1\d{12}\b", everything)


def test_who_is_exported(app, finisher):
    app.test_client().get(prolific_link("demo"))
    app.test_client().get("/s/demo?PROLIFIC_PID=short")
    app.test_client().get(f"/s/demo?simulated={simulation_marker(app.secret_key, 'demo', 'random')}")

    def rows(**options):
        return [(row["mode"], row["status"]) for row in exported(app, "demo", **options)["participants"]]

    live = [("live", "complete"), ("live", "entered")]
    assert rows() == live
    assert rows(include_simulated=True) == [*live, ("simulated", "entered")]
    assert rows(include_previews=True) == [*live, ("preview", "entered")]


def test_runs_that_are_read_together_each_get_their_own_rows(app):
    studies, people = (add_study(app, "demo"), add_study(app, "scarcity")), []
    for number in range(23):
        app.test_client().get(prolific_link(studies[0]))
        Participant.from_prolific(app, studies[1])
        people.append(person := Participant.from_prolific(app, studies[0]))
        for _ in range(number % 4):
            person.act()

    assert [(event["participant"], int(event["seq"])) for event in exported(app, "demo")["events"]] == [
        (person.run.participant, seq) for person in people for seq in range(1, person.next_seq)
    ]


def test_an_export_is_one_snapshot(app):
    person = Participant.from_prolific(app, add_study(app, "demo")).play_until(kind="quiz")
    events_so_far = person.next_seq - 1
    with app.app_context():
        stream = stream_zip(require_study("demo").id, Options())
        beginning = next(stream)
        person.finish()
        export = unzipped(beginning + b"".join(stream))

    assert (export["participants"][0]["status"], len(export["events"])) == ("active", events_so_far)


def test_the_toolbox_format(app, finisher):
    ours = [trial for trial in exported(app, "demo")["trials"] if trial["practice"] == "false"]
    theirs = exported(app, "demo", format="mcl-toolbox")

    assert [(row["pid"], row["completed"]) for row in theirs["participants"]] == [("1", "True")]
    for trial, row in zip(ours, theirs["mouselab-mdp"], strict=True):
        assert ast.literal_eval(row["state_rewards"]) == ["", *json.loads(trial["rewards"])[1:]]
        assert ast.literal_eval(row["queries"])["click"]["state"] == {"target": ["12"], "time": [100]}
        assert ast.literal_eval(row["path"]) == ["0", "9", "10", "12"]
        assert ast.literal_eval(row["actions"]) == ["left", "left", "down"]
        assert ast.literal_eval(row["rt"]) == [200, 100, 100]
        assert row["reward_withheld"] == str(trial["feedback_shown"] == "false")


def test_the_endpoint(app, finisher, bearer):
    def get(path, headers=bearer):
        return app.test_client().get(f"/api/studies/{path}", headers=headers, buffered=True)

    assert unzipped(get("demo/export.zip").data) == exported(app, "demo")
    anonymous = list(csv.DictReader(get("demo/export/participants.csv?anonymous=1").text.splitlines()))
    assert anonymous == exported(app, "demo", anonymous=True)["participants"]
    assert get("demo/export/mouselab-mdp.csv?format=mcl-toolbox").status_code == 200
    assert [get("demo/export.zip", h).status_code for h in ({}, {"Authorization": "Bearer no"})] == [401] * 2
    assert [get(path).status_code for path in ("other/export.zip", "demo/export/users.csv")] == [404] * 2
    assert [get(f"demo/export.zip?{q}").status_code for q in ("anonymus=1", "anonymous=maybe")] == [400] * 2


def test_the_command(app, finisher, database_url, tmp_path):
    def export(*more):
        arguments = ["export", "--data", app.config["DATA"], "--out", tmp_path / "out", *more]
        return CliRunner(env={"DATABASE_URL": database_url}).invoke(main, list(map(str, arguments)))

    assert "Wrote 1 participant" in export("--study", "demo").output
    assert {path.stem for path in (tmp_path / "out").iterdir()} == {*TABLES, "codebook", "dataset"}
    assert 'did you mean "demo"' in export("--study", "dmeo").output
    assert "choose another folder" in export("--study", "demo", "--format", "mcl-toolbox").output


def test_the_median_time_to_reveal_is_the_same_in_a_table_by_itself(app, bearer):
    person = Participant.from_prolific(app, add_study(app, "demo")).play_until(phase="playing")
    person.do("click", node=1)
    for node, ms in enumerate([30.5, 900, 80], start=1):
        person.do("click", node=node + 1, reveal_times=[{"node": node, "ms": ms, "wait_ms": 0}])
    alone = app.test_client().get("/api/studies/demo/export/participants.csv", headers=bearer)
    whole = exported(app, "demo")

    assert [event["reveal_ms"] for event in whole["events"][-4:]] == ["30.5", "900", "80", ""]
    assert not any("reveal_times" in event["details"] for event in whole["events"])
    assert whole["participants"][0]["median_reveal_ms"] == "80"
    assert list(csv.DictReader(alone.text.splitlines())) == whole["participants"]
