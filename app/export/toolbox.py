"""`mouselab-mdp.csv` and `participants.csv`, as mcl_toolbox and the field's other tools read them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from app.dataset.cells import csv_chunks
from app.dataset.columns import Column
from app.export.dataset import Rows, Writer, participant_rows
from app.export.selection import ExportedRun, Selection
from app.storage.runs import StoredEvent, TrialRow
from app.task.rules import Rules
from app.task.tree import START

# Those tools read lists and truths as Python literals, so these are written as text, by `str`.
TRIAL_COLUMNS = (
    Column("action_times", "text", "ms", "Each move's time since the trial's start."),
    Column("actions", "text", "", "Each move's direction."),
    Column("block", "text", "", "The step's name, with the block's number if the step has several."),
    Column("delays", "text", "s", "As in trials.csv."),
    Column("path", "text", "nodes", "The start, then the nodes moved to."),
    Column("queries", "text", "", "The charged clicks and their times, under click, state."),
    Column("rewards", "text", "points", "The values on the path."),
    Column("rt", "text", "ms", "Each move's time since the one before."),
    Column("score", "number", "points", "As in trials.csv."),
    Column("state_rewards", "text", "points", "Every node's value; empty for the start."),
    Column("time_elapsed", "integer", "ms", "From the run's first event to the trial's last move."),
    Column("trial_index", "integer", "", "From 0, over scored trials. Practice is left out."),
    Column("trial_time", "integer", "ms", "From the trial's start to its last move."),
    Column("trial_id", "integer", "", "The problem's number, or else the trial's."),
    Column("trial_type", "text", "", "Always mouselab-mdp."),
    Column("pid", "integer", "", "The number in the participant's id."),
    Column("reward_withheld", "text", "", "Whether the score was withheld."),
    Column("click_cost", "number", "points", "As in trials.csv."),
    Column("unscaled_click_cost", "number", "points", "As in trials.csv."),
    Column("clicks_between_moves", "text", "", "As in trials.csv."),
    Column("moves_reveal", "text", "", "As in trials.csv."),
    Column("delay_rule", "text", "", "As in trials.csv."),
    Column("seconds_per_point", "number", "s", "As in trials.csv."),
    Column("losses", "text", "points", "As in trials.csv."),
    Column("study_nodes", "text", "nodes", "By node, its number in the study file and in trials.csv."),
    Column(
        "study_rules", "json", "", "The columns of trials.csv that hold the rules, by the study's numbers."
    ),
    Column("fees", "number", "points", "As in trials.csv."),
    Column("out_of_time", "text", "", "As in trials.csv."),
)

PARTICIPANT_COLUMNS = (
    Column("pid", "integer", "", "The number in the participant's id."),
    Column("bonus", "money", "currency", "As in our own participants.csv."),
    Column("completed", "text", "", "Whether they finished."),
    Column("startTime", "time", "UTC", "When the link was first opened; empty if anonymous."),
    Column("condition", "text", "", "The condition."),
    Column("feedback", "text", "", "The condition again, under the name that older scripts use."),
    Column("total_time", "number", "min", "From the first event to the last."),
    Column("participant", "text", "", "Our own id for the run."),
    Column("mode", "text", "", "live, simulated or preview."),
    Column("excluded", "text", "", "Whether an experimenter excluded the run."),
)


def _participants(selection: Selection) -> Rows:
    for row in participant_rows(selection):
        yield row | {
            "pid": row["id"],
            "completed": row["status"] == "complete",
            "startTime": None if selection.options.anonymous else row["entered_at"],
            "feedback": row["condition"],
            "total_time": round(row["duration_seconds"] / 60, 3),
        }


def _trials(selection: Selection) -> Rows:
    for run in selection.runs():
        times = _action_times(selection.rows(StoredEvent, run))
        for trial in selection.rows(TrialRow, run):
            if not trial["practice"]:
                yield _trial(run, trial | trial["details"], times[trial["trial"]])


def _action_times(events: Iterator[dict[str, Any]]) -> dict[int, dict[str, list[int]]]:
    """By trial and kind of event, in ms since the run began: the browser's time, bridged over reloads."""
    times: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    elapsed_ms = 0.0
    for before, event in pairwise(events):
        restarted = event["kind"] == "open" or event["client_ms"] < before["client_ms"]
        clock = "server_ms" if restarted else "client_ms"
        elapsed_ms += event[clock] - before[clock]
        if event["trial"] and (event["outcome"] or {}).get("charged", True):
            times[event["trial"]][event["kind"]].append(round(elapsed_ms))
    return times


def _trial(run: ExportedRun, trial: dict[str, Any], times: dict[str, list[int]]) -> dict[str, Any]:
    started_ms = times["start"][0] if times["start"] else 0
    click_ms, move_ms = ([moment - started_ms for moment in times[kind]] for kind in ("click", "move"))
    board = run.study.boards[trial["environment"]]
    nodes = board.drawing["nodes"]
    # The toolbox builds its tree from a branching alone, and numbers the nodes depth-first.
    order = board.environment.tree.depth_first
    names = {node: str(number) for number, node in enumerate(order)}
    route = [START, *trial["path"]]
    several_blocks = run.study.timeline(run.state.condition).scored[trial["step"]].blocks > 1
    return trial | {
        "action_times": move_ms,
        "actions": [nodes[a]["directions"][nodes[a]["children"].index(b)] for a, b in pairwise(route)],
        "block": f"{trial['step']}_{trial['block']}" if several_blocks else trial["step"],
        "path": [names[node] for node in route],
        "queries": {
            "click": {"state": {"target": [names[node] for node in trial["clicks"]], "time": click_ms}}
        },
        "rewards": [trial["rewards"][node] for node in trial["path"]],
        "rt": [later - earlier for earlier, later in pairwise([0, *move_ms])],
        "state_rewards": ["", *(trial["rewards"][node] for node in order[1:])],
        "study_nodes": list(order),
        "study_rules": {
            name: rule for name, rule in Rules.from_row(trial).to_row().items() if rule is not None
        },
        "time_elapsed": times["move"][-1],
        "trial_index": trial["trial"] - 1,
        "trial_time": move_ms[-1],
        "trial_id": trial["problem"] or trial["trial"],
        "trial_type": "mouselab-mdp",
        "pid": run.row["id"],
        "reward_withheld": not trial["feedback_shown"],
    }


FILES: dict[str, Writer] = {
    "mouselab-mdp.csv": lambda selection: csv_chunks(TRIAL_COLUMNS, _trials(selection)),
    "participants.csv": lambda selection: csv_chunks(PARTICIPANT_COLUMNS, _participants(selection)),
}
