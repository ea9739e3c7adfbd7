"""Which tree each recorded trial was played on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from operator import attrgetter

from app.dataset.importers.records import Hints, RecordedTrial, Recording, by_setting, commonest, trial_note
from app.dataset.importers.samples import alike_nodes, drawn_problems
from app.dataset.notes import caution
from app.errors import UserError
from app.task.tree import START, NotATree, Tree

Paths = Counter[tuple[int, ...]]
"""How often each was walked."""

# A few damaged paths must not hide a tree.
_AGREEMENT = 0.9
_MAX_GUESSED_DEPTH = 8
_FROM_VALUES = "inferred as the only regular tree whose steps match the nodes' values"


def settle_trees(recording: Recording, hints: Hints) -> list[tuple[Tree, str, list[RecordedTrial]]]:
    """Each tree, how it is known, and its trials. A path that does not fit is mended or emptied."""
    groups: list[tuple[list[RecordedTrial], Paths]] = []
    for setting in by_setting(recording.trials):
        paths = Counter(map(tuple, filter(None, map(attrgetter("path"), setting))))
        for group, known in groups:
            if len(group[0].rewards) == len(setting[0].rewards) and _same_tree(known, paths):
                group += setting
                known += paths
                break
        else:
            groups.append((setting, paths))
    given = [environment.tree for environment in hints.environments]
    try:
        given += [tree for branching in hints.branchings for tree in _numberings(branching)]
    except NotATree as error:
        raise UserError(f"--branching: {error}.") from error
    described = list(recording.trees)
    for digits in sorted(recording.stated_branchings):
        with suppress(ValueError):
            described.append(Tree.from_branching([int(digit) for digit in digits if digit.isdecimal()]))
    settled = [(*_choose_tree(group, paths, given, described), group) for group, paths in groups]
    for tree, origin, group in settled:
        if origin == _FROM_VALUES:
            recording.notes.append(
                caution(f"No paths settle the tree of {describe_tree(tree)}. It is {origin}.")
            )
        _mend_paths(tree, group, recording.notes)
    if given and not any(tree in given for tree, _, _ in settled):
        found = " and ".join(dict.fromkeys(describe_tree(tree) for tree, _, _ in settled))
        raise UserError(f"The tree that was given does not fit these trials, which were played on {found}.")
    return settled


def branching_of(tree: Tree) -> list[int] | None:
    widths = sorted(
        {(depth, len(children)) for depth, children in zip(tree.depths, tree.children, strict=True)}
    )
    return [width for _, width in widths[:-1]] if len(widths) == max(tree.depths) + 1 else None


def describe_tree(tree: Tree) -> str:
    branching = branching_of(tree)
    shape = f"branching {','.join(map(str, branching))}" if branching else f"{len(tree.paths)} paths"
    return f"{len(tree)} nodes with {shape}"


def _parents(paths: Paths) -> dict[int, int]:
    """For each node walked to, where most came from."""
    edges: Counter[tuple[int, int]] = Counter()
    for path, count in paths.items():
        for edge in pairwise((START, *path)):
            edges[edge] += count
    return {child: parent for (parent, child), _ in reversed(edges.most_common())}


def _same_tree(known: Paths, paths: Paths) -> bool:
    parents = _parents(known)
    ends = {path[-1] for path in known} - set(parents.values())
    agreeing = sum(
        count
        for path, count in paths.items()
        if all(
            parents.get(child, parent) == parent and parent not in ends
            for parent, child in pairwise((START, *path))
        )
    )
    return agreeing >= _AGREEMENT * paths.total()


def _fits(tree: Tree, size: int, paths: Paths) -> bool:
    whole = set(tree.paths)
    return len(tree) == size and sum(paths[path] for path in whole) >= _AGREEMENT * paths.total()


def _choose_tree(
    trials: Sequence[RecordedTrial], paths: Paths, given: Sequence[Tree], described: Sequence[Tree]
) -> tuple[Tree, str]:
    size = len(trials[0].rewards)
    for tree in given:
        if _fits(tree, size, paths):
            return tree, "as given"
    if (walked := _walked_tree(size, paths)) and _fits(walked, size, paths):
        return walked, "inferred from the paths walked"
    for tree in described:
        if _fits(tree, size, paths):
            return tree, "as the source describes it"
    depth = commonest(len(path) for path in paths.elements())
    regular = (tree for shape in _branchings(size - 1, depth) for tree in _numberings(shape))
    candidates = list(dict.fromkeys(tree for tree in regular if _fits(tree, size, paths)))
    if paths and len(candidates) == 1:
        return candidates[0], "inferred as the only regular tree that has the paths walked"
    classes = sorted(alike_nodes(drawn_problems(trials), range(1, size)))
    candidates = [tree for tree in candidates if sorted(_levels(tree)) == classes]
    if len(classes) > 1 and len(candidates) == 1:
        return candidates[0], _FROM_VALUES
    cause = "the paths walked do not settle it" if paths else "no paths were recorded"
    raise UserError(
        f"The tree of the trials with {size} nodes (such as {trials[0].where}) is unknown: {cause}. "
        f"Give {'one that fits with ' if given else ''}--branching, such as 3,1,2, or --study FILE."
    )


def _walked_tree(size: int, paths: Paths) -> Tree | None:
    parents = _parents(paths)
    try:
        return Tree(tuple(tuple(n for n in range(size) if parents.get(n) == node) for node in range(size)))
    except NotATree:
        return None


def _branchings(below: int, depth: int | None, above: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
    """Every branching with `below` nodes under the start, and with `depth` steps if that is known."""
    if below == 0:
        if depth in (None, len(above)):
            yield above
    elif len(above) < (depth or _MAX_GUESSED_DEPTH):
        for width in range(1, below + 1):
            if below % width == 0:
                yield from _branchings(below // width - 1, depth, (*above, width))


def _numberings(branching: Sequence[int]) -> tuple[Tree, Tree]:
    """The tree numbered arm by arm, as is usual, and step by step."""
    tree = Tree.from_branching(branching)
    order = sorted(tree.nodes, key=lambda node: tree.depths[node])
    names = {node: name for name, node in enumerate(order)}
    return tree, Tree(tuple(tuple(names[child] for child in tree.children[node]) for node in order))


def _levels(tree: Tree) -> list[list[int]]:
    return [[n for n in tree.nodes if tree.depths[n] == depth] for depth in range(1, max(tree.depths) + 1)]


def _mend_paths(tree: Tree, trials: Sequence[RecordedTrial], notes: list[str]) -> None:
    whole = set(tree.paths)
    lost = []
    for trial in trials:
        if trial.path and tuple(trial.path) not in whole:
            # A second key press can be logged after the last move.
            beginnings = (trial.path[:end] for end in range(len(trial.path)))
            trial.path = next((path for path in beginnings if tuple(path) in whole), None)
            if trial.path is None:
                lost.append(trial)
    if lost:
        notes.append(trial_note("the moves do not fit the tree, so they are kept without a path.", lost))
