"""The ways in which models are grouped into families."""

from collections.abc import Callable, Sequence

from app.analysis.models.names import ModelName

Families = dict[str, list[str]]
"""Each family's models."""

PARTITIONS: dict[str, Callable[[ModelName, str], str]] = {
    "self_evaluation": lambda model, mechanism: "without" if mechanism == "vanilla" else "with",
    "mechanism": lambda model, mechanism: mechanism,
    "pseudo_rewards": lambda model, mechanism: "with" if model.pseudo else "without",
    "model": lambda model, mechanism: str(model),
}


def families_of(models: Sequence[str], partition: str, always_feedback: bool) -> Families:
    families: Families = {}
    for name in models:
        model = ModelName.parse(name)
        # With no feedback withheld, `env` never evaluates itself.
        mechanism = "vanilla" if always_feedback and model.rule.family == "env" else model.rule.family
        families.setdefault(PARTITIONS[partition](model, mechanism), []).append(name)
    return families
