"""How a study file changes the preset that it extends."""

from copy import deepcopy
from typing import Any

from app.studies.environments import TREE_KEYS
from app.studies.section import overlay

Table = dict[str, Any]


def extend(preset: Table, changes: Table) -> Table:
    inherited = deepcopy(preset)
    for name, step in _table(changes.get("steps")).items():
        if step is False:
            _forget_step(inherited, name)
    for name, environment in _table(changes.get("environments")).items():
        _forget_tree(inherited["environments"].get(name, {}), _table(environment))
    return overlay(inherited, changes)


def _forget_step(inherited: Table, name: str) -> None:
    """A step that is removed also leaves the preset's timeline and conditions."""
    inherited["timeline"] = [step for step in inherited["timeline"] if step != name]
    for condition in inherited["conditions"].values():
        condition["skip"] = [step for step in condition.get("skip", ()) if step != name]
        condition.get("steps", {}).pop(name, None)


def _forget_tree(inherited: Table, changes: Table) -> None:
    """One way of giving a tree replaces another."""
    if any(changes.get(key) for key in TREE_KEYS):
        for key in TREE_KEYS - changes.keys():
            inherited.pop(key, None)


def _table(given: Any) -> Table:
    """Whatever is not a table is left for validation to name."""
    return given if isinstance(given, dict) else {}
