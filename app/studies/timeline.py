"""One condition's way through a study."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeVar, cast

from app.studies.facts import facts_at, quoted_minutes
from app.studies.steps.base import Step
from app.studies.steps.planning import Planning
from app.studies.wording import Wording

if TYPE_CHECKING:
    from app.studies.study import Study

T = TypeVar("T")
S = TypeVar("S", bound=Step)


@dataclass(frozen=True, eq=False)
class Timeline:
    study: "Study"
    condition: str
    steps: Mapping[str, Step]

    @cached_property
    def places(self) -> dict[str, "Place"]:
        return {name: Place(self, name, step) for name, step in self.steps.items()}

    @cached_property
    def endings(self) -> dict[str, "Place"]:
        """By the status that each gives a run."""
        return {status: Place(self, status, ending) for status, ending in self.study.design.endings}

    def of_kind(self, kind: type[S]) -> dict[str, S]:
        return {name: step for name, step in self.steps.items() if isinstance(step, kind)}

    @cached_property
    def scored(self) -> dict[str, Planning]:
        return {name: step for name, step in self.of_kind(Planning).items() if not step.practice}

    @cached_property
    def scored_trials(self) -> int:
        return sum(step.trials for step in self.scored.values())

    @cached_property
    def seconds(self) -> float:
        return sum(place.seconds for place in self.places.values())

    @cached_property
    def _seconds_before(self) -> dict[str, float]:
        durations = (place.seconds for place in self.places.values())
        return dict(zip(self.places, accumulate(durations, initial=0.0), strict=False))

    def progress(self, place: "Place", fraction_done: float) -> float:
        return (self._seconds_before[place.name] + place.seconds * fraction_done) / self.seconds


@dataclass(frozen=True, eq=False)
class Place:
    """A step where it stands: all that it can know without a run."""

    timeline: Timeline
    name: str
    step: Step
    _prepared: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def study(self) -> "Study":
        return self.timeline.study

    @cached_property
    def earlier(self) -> list["Place"]:
        """The steps before this one. For an ending, that is all of them."""
        places = list(self.timeline.places.values())
        return places[: places.index(self)] if self in places else places

    @cached_property
    def later(self) -> list["Place"]:
        return list(self.timeline.places.values())[len(self.earlier) + 1 :]

    @cached_property
    def seconds(self) -> float:
        return self.step.estimated_seconds(self)

    @cached_property
    def wording(self) -> Wording:
        return Wording({**self.untimed_wording.facts, "minutes": quoted_minutes(self.study)})

    @cached_property
    def untimed_wording(self) -> Wording:
        """For estimating the study's length, which is itself a fact that wording may quote."""
        return Wording(facts_at(self) | {"minutes": 0})

    def prepared(self, prepare: Callable[["Place"], T]) -> T:
        """`prepare(self)`, worked out once for all runs."""
        name = prepare.__qualname__
        if name not in self._prepared:
            self._prepared[name] = prepare(self)
        return cast(T, self._prepared[name])
