"""Made-up records in the formats of other labs' tools."""

import csv
import json
from random import Random

from app.task.environment import Environment
from app.task.priors import Discrete
from app.task.tree import Tree


def symmetric(branching, *sizes):
    """A tree in which a node at depth d is worth -2, -1, 1 or 2 times `sizes[d - 1]`."""
    priors = [Discrete.uniform([-2 * size, -size, size, 2 * size]) for size in sizes]
    return Environment.by_depth(Tree.from_branching(branching), priors)


def plugin_trial(environment, rng, *, fee=1, added=0, paths=None, **others):
    """One trial as the jsPsych plug-in logs it."""
    rewards = environment.draw_rewards(rng)
    clicks = rng.sample(range(1, len(rewards)), rng.randrange(min(len(rewards), 7)))
    path = rng.choice(paths or environment.tree.paths)
    log = {"target": [str(node) for node in clicks], "time": [100 * (n + 1) for n in range(len(clicks))]}
    return {
        "trial_type": "mouselab-mdp",
        "block": "test",
        "stateRewards": ["", *rewards[1:]],
        "queries": {"click": {"state": log}},
        "path": ["0", *map(str, path)],
        "actionTimes": [2000 + 100 * step for step in range(len(path))],
        "score": round(sum(rewards[node] for node in path) - fee * len(clicks) + added, 2),
        **others,
    }


def lab_rows(environment, *, pids=range(4), trials=15, seed=0, **settings):
    rng = Random(seed)
    return [{"pid": pid, **plugin_trial(environment, rng, **settings)} for pid in pids for _ in range(trials)]


def without(rows, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


def write_csv(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list({name: None for row in rows for name in row}), **dialect)
        table.writeheader()
        table.writerows(rows)
    return path


def write_lab(folder, rows, people=None):
    write_csv(folder / "mouselab-mdp.csv", rows)
    if people:
        write_csv(folder / "participants.csv", people)
    return folder


def psiturk_record(id, condition, screens):
    return {"workerId": id, "condition": condition, "data": [{"trialdata": screen} for screen in screens]}


def write_records(folder, records):
    for place, record in enumerate(records):
        (folder / f"{place:02}.json").write_text(json.dumps(record))
    return folder
