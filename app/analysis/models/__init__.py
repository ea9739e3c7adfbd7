"""Models of how people learn to plan. Each scores a participant's clicks, and plays the task."""

from app.analysis.models.model import Model, player
from app.analysis.models.names import MODEL_NAMES

__all__ = ["MODEL_NAMES", "Model", "player"]
