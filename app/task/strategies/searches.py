"""Where to look next. A search gives the hidden nodes that it likes best, or none when it is through."""

from collections.abc import Callable, Sequence

from app.task.strategy import Situation

Search = Callable[[Situation], Sequence[int]]


def nowhere(situation: Situation) -> list[int]:
    return []


def anywhere(situation: Situation) -> list[int]:
    return situation.hidden


def breadth_first(situation: Situation) -> list[int]:
    depths = situation.environment.tree.depths
    return _top(situation.hidden, lambda node: -depths[node])


def deepest_first(situation: Situation) -> list[int]:
    depths = situation.environment.tree.depths
    return _top(situation.hidden, lambda node: depths[node])


def depth_first(situation: Situation) -> list[int]:
    depths = situation.environment.tree.depths
    return _top(_frontier(situation), lambda node: depths[node])


def best_first(situation: Situation) -> list[int]:
    environment = situation.environment
    values = environment.expected_values(situation.belief)
    ancestors = environment.tree.ancestors
    return _top(_frontier(situation), lambda node: sum(values[above] for above in ancestors[node]))


def next_step(situation: Situation) -> list[int]:
    moves = situation.environment.tree.children[situation.position]
    return [node for node in moves if situation.belief[node] is None]


def all_but_leaves(situation: Situation) -> list[int]:
    children = situation.environment.tree.children
    return [node for node in breadth_first(situation) if children[node]]


def leaves(situation: Situation) -> list[int]:
    children = situation.environment.tree.children
    return [node for node in situation.hidden if not children[node]]


def leaves_by_branch(situation: Situation) -> list[int]:
    return _near_last_click(situation, leaves(situation))


def one_leaf_a_fork(situation: Situation) -> list[int]:
    tree = situation.environment.tree
    sampled = {tree.parents[node] for node in situation.clicks if not tree.children[node]}
    return [node for node in leaves(situation) if tree.parents[node] not in sampled]


def inwards_by_branch(situation: Situation) -> list[int]:
    below = situation.environment.tree.descendants
    ready = [node for node in situation.hidden if all(situation.belief[n] is not None for n in below[node])]
    return _near_last_click(situation, ready)


def leaves_then_ties(situation: Situation) -> list[int]:
    """Every leaf; then, while several paths look best, the deepest nodes that could part them."""
    if remaining := leaves_by_branch(situation):
        return remaining
    paths = _best_paths(situation)
    parting = [node for node in situation.hidden if 0 < sum(node in path for path in paths) < len(paths)]
    return _top(parting, lambda node: situation.environment.tree.depths[node])


def next_step_then_its_leaves(situation: Situation) -> list[int]:
    if remaining := next_step(situation):
        return remaining
    tree = situation.environment.tree
    values = situation.environment.expected_values(situation.belief)
    best_moves = _top(tree.children[situation.position], lambda node: values[node])
    return [node for node in leaves(situation) if any(node in tree.descendants[move] for move in best_moves)]


def best_path_inwards(situation: Situation) -> list[int]:
    depths = situation.environment.tree.depths
    on_best = {node for path in _best_paths(situation) for node in path}
    return _top([node for node in situation.hidden if node in on_best], lambda node: depths[node])


def one_path(situation: Situation) -> list[int]:
    below = situation.environment.tree.descendants
    return [n for n in _frontier(situation) if not situation.clicks or n in below[situation.clicks[-1]]]


def _top(nodes: Sequence[int], merit: Callable[[int], float]) -> list[int]:
    merits = [merit(node) for node in nodes]
    best = max(merits, default=0)
    return [node for node, found in zip(nodes, merits, strict=True) if found >= best - 1e-9]


def _frontier(situation: Situation) -> list[int]:
    """The hidden nodes whose parent is not hidden."""
    hidden, parents = situation.hidden, situation.environment.tree.parents
    return [node for node in hidden if parents[node] not in hidden]


def _near_last_click(situation: Situation, nodes: list[int]) -> list[int]:
    if not situation.clicks:
        return nodes
    ancestors = situation.environment.tree.ancestors
    lineage = set(ancestors[situation.clicks[-1]])
    return _top(nodes, lambda node: len(lineage.intersection((*ancestors[node], node))))


def _best_paths(situation: Situation) -> list[tuple[int, ...]]:
    environment = situation.environment
    paths = environment.tree.paths
    sums = environment.path_sums(environment.expected_values(situation.belief))
    still_open = [n for n, path in enumerate(paths) if not situation.position or situation.position in path]
    return [paths[number] for number in _top(still_open, lambda number: sums[number])]
