"""The kinds of step. A new kind is a module here, a name in `AnyStep`, and a template."""

from typing import Annotated

from pydantic import Field

from app.studies.steps.consent import Consent
from app.studies.steps.device import Device
from app.studies.steps.instructions import Instructions
from app.studies.steps.planning import Planning
from app.studies.steps.quiz import Quiz
from app.studies.steps.stroop import Stroop
from app.studies.steps.survey import Survey

AnyStep = Annotated[
    Consent | Device | Instructions | Quiz | Planning | Stroop | Survey, Field(discriminator="kind")
]
