"""From a dataset to statistics and learning models. Works from files, and needs no server."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.analysis.dataset import Dataset
    from app.analysis.loading import load
    from app.analysis.models import Model

__all__ = ["Dataset", "Model", "load"]

# The server imports `app.analysis.format`, and must not pay for pandas or numba by doing so.
_HOMES = {"Dataset": "dataset", "Model": "models", "load": "loading"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
