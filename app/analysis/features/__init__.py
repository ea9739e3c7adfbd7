"""The 56 features by which strategies and learning models weigh a click."""

from app.analysis.features.catalogue import FEATURE_NAMES, N_FEATURES
from app.analysis.features.history import STOP, History, TrialFeatures

__all__ = ["FEATURE_NAMES", "N_FEATURES", "STOP", "History", "TrialFeatures"]
