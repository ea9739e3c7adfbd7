"""What a set of fits was made from: inputs.json."""

import dataclasses
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

from app.analysis.fitting.method import Method
from app.dataset.tables import Participant, TrialRecord
from app.task.environment import Environment

_UNSEEN: dict[str, Any] = {
    "shown_free": (),
    "delay_rule": None,
    "seconds_per_point": 0,
    "delays": (),
    "losses": (),
}
_WAITS_AND_FREE_NODES = attrgetter(*_UNSEEN)


@dataclass(frozen=True)
class Inputs:
    method: Method
    participants: dict[str, Participant]
    cautions: list[str] = field(default_factory=list)
    library: Path | None = None
    waits_and_free_nodes: bool = True
    """Whether the models see these."""

    def as_modelled(self, person: Participant) -> Participant:
        if self.waits_and_free_nodes:
            return person
        trials = (
            dataclasses.replace(t, **_UNSEEN) if _WAITS_AND_FREE_NODES(t) != tuple(_UNSEEN.values()) else t
            for t in person.trials
        )
        return dataclasses.replace(person, trials=tuple(trials))

    def person(self, id: str) -> Participant:
        return self.as_modelled(self.participants[id])

    def differs(self, person: Participant) -> bool:
        """Whether other data was given under this participant's id."""
        known = self.participants.get(person.id, person)
        return bool(_spelt(self.as_modelled(person)) != _spelt(self.as_modelled(known)))

    def to_json(self) -> dict[str, Any]:
        return {
            "method": dataclasses.asdict(self.method),
            "waits_and_free_nodes": self.waits_and_free_nodes,
            "caveats": self.cautions,
            **_participants_to_json(self.participants.values()),
        }

    @classmethod
    def from_json(cls, document: dict[str, Any], library: Path | None) -> Self:
        method, cautions = Method(**document["method"]), list(document.get("caveats", ()))
        people = _participants_from_json(document)
        return cls(method, people, cautions, library, document.get("waits_and_free_nodes", False))


def _spelt(person: Participant) -> Any:
    """For comparing: a score that was not recorded is NaN, which equals nothing."""
    return json.loads(json.dumps(_participants_to_json([person])), parse_constant=str)


def _participants_to_json(participants: Iterable[Participant]) -> dict[str, Any]:
    places: dict[Environment, int] = {}

    def spell(trial: TrialRecord) -> dict[str, Any]:
        fields = {field.name: getattr(trial, field.name) for field in dataclasses.fields(trial)}
        return fields | {"environment": places.setdefault(trial.environment, len(places))}

    people = [
        {"id": p.id, "condition": p.condition, "trials": list(map(spell, p.trials))} for p in participants
    ]
    return {"environments": [environment.to_json() for environment in places], "participants": people}


def _participants_from_json(document: dict[str, Any]) -> dict[str, Participant]:
    environments = list(map(Environment.from_json, document["environments"]))

    def read(trial: dict[str, Any]) -> TrialRecord:
        fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in trial.items()}
        fields["environment"] = environments[trial["environment"]]
        return TrialRecord(**fields)

    people = document["participants"]
    return {p["id"]: Participant(p["id"], p["condition"], tuple(map(read, p["trials"]))) for p in people}
