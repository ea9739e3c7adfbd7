"""Planning trials: the Mouselab-MDP task itself."""

from app.studies.steps.planning.step import Planning

__all__ = ["Planning"]
