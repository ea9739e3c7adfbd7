"""A model's name is its rule, then `+pseudo` and `+strategy` where it has them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from app.analysis.models.rules import RULES, Rule
from app.errors import UserError


class ModelName(NamedTuple):
    rule: Rule
    pseudo: bool
    strategy: bool

    @classmethod
    def parse(cls, name: str) -> Self:
        rule, *extras = (part.strip() for part in name.lower().split("+"))
        if rule not in RULES or not set(extras) <= {"pseudo", "strategy"}:
            raise UserError(
                f"There is no model {name[:60]!r}. A model is one of {', '.join(RULES)}, "
                "and may end in +pseudo, +strategy or both."
            )
        return cls(RULES[rule], "pseudo" in extras, "strategy" in extras)

    def __str__(self) -> str:
        return self.rule.name + "+pseudo" * self.pseudo + "+strategy" * self.strategy


MODEL_NAMES = tuple(
    str(ModelName(rule, pseudo, strategy))
    for rule in RULES.values()
    for pseudo in (False, True)
    for strategy in (False, True)
)


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """The models named, once each, spelt and ordered as in `MODEL_NAMES`."""
    wanted = {str(ModelName.parse(name)) for name in names}
    return tuple(name for name in MODEL_NAMES if name in wanted)
