"""One trial: which clicks and moves are allowed, and what they score."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from app.task.environment import Belief, Environment, tidy
from app.task.tree import START


class IllegalAction(ValueError):
    """A click or move that the rules forbid."""


@dataclass(frozen=True)
class Rules:
    click_cost: float
    clicks_between_moves: bool = False
    moves_reveal: bool = False
    added_to_score: float = 0


@dataclass
class Trial:
    environment: Environment
    rules: Rules
    rewards: Sequence[float]
    clicks: list[int] = field(default_factory=list)
    """The charged clicks, in order."""
    moves_before_click: list[int] = field(default_factory=list)
    """For each of `clicks`, how many moves came before it."""
    path: list[int] = field(default_factory=list)

    @property
    def position(self) -> int:
        return self.path[-1] if self.path else START

    @property
    def moves(self) -> tuple[int, ...]:
        """The nodes that the next move may go to."""
        return self.environment.tree.children[self.position]

    @property
    def finished(self) -> bool:
        return not self.moves

    @property
    def may_click(self) -> bool:
        return not self.finished and (self.rules.clicks_between_moves or not self.path)

    @property
    def known(self) -> list[int]:
        return self.clicks + self.path if self.rules.moves_reveal else self.clicks

    @property
    def belief(self) -> Belief:
        return self.environment.belief(self.rewards, set(self.known))

    @property
    def fees(self) -> float:
        return tidy(self.rules.click_cost * len(self.clicks))

    @property
    def score(self) -> float:
        walked = sum(self.rewards[node] for node in self.path)
        return tidy(walked - self.fees + self.rules.added_to_score)

    def would_charge(self, node: int) -> bool:
        """Whether a click on `node` would cost a fee. Raises `IllegalAction` if it is not allowed."""
        if node not in self.environment.tree.nodes:
            raise IllegalAction(f"There is no node {node}.")
        if not self.may_click:
            raise IllegalAction(
                f"No node can be clicked after the {'last' if self.finished else 'first'} move."
            )
        return node != START and node not in self.known

    def click(self, node: int) -> bool:
        """Reveal `node`, and say whether that cost a fee. A click on a known node does nothing."""
        charged = self.would_charge(node)
        if charged:
            self.clicks.append(node)
            self.moves_before_click.append(len(self.path))
        return charged

    def check_move(self, node: int) -> None:
        if node not in self.moves:
            raise IllegalAction(f"No edge leads from node {self.position} to node {node}.")

    def move(self, node: int) -> None:
        self.check_move(node)
        self.path.append(node)
