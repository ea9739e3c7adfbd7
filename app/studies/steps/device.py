"""A check of the window's size, with an offer of full screen."""

from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from app.studies.steps.base import Result, Screen, Step, Turn, worded
from app.studies.steps.events import WindowSize

if TYPE_CHECKING:
    from app.studies.timeline import Place


class Device(Step):
    kind: Literal["device"]
    title: str = "Check your screen"
    text: str = "This study needs a laptop or desktop computer. Full screen works best."
    min_width: int = Field(1024, ge=0, le=10_000)
    min_height: int = Field(600, ge=0, le=10_000)

    events: ClassVar = {"device": WindowSize}

    def summary(self, place: "Place") -> str:
        return f"at least {self.min_width} × {self.min_height}"

    def apply(self, kind: str, event: WindowSize, turn: Turn) -> Result:
        fits = event.width >= self.min_width and event.height >= self.min_height
        return Result(done=True) if fits else Result(ending="unsuitable_device")

    def screen(self, turn: Turn) -> Screen:
        minimum = {"min_width": self.min_width, "min_height": self.min_height}
        return Screen("device", worded(self, turn) | minimum, minimum)
