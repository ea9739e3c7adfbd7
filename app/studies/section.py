"""What every table of a study file has in common."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"

Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Money = Annotated[Decimal, Field(ge=0, le=10_000, decimal_places=2)]
Points = Annotated[float, Field(ge=-1e6, le=1e6)]
Seconds = Annotated[float, Field(ge=0, le=3600)]

VARIANT_KEYS = ("kind", "rule")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


def overlay(inherited: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key; anything else is replaced; `false` removes what was inherited."""
    # A page or a question may be named "rule" too, but it is a table.
    variant = {key: changes[key] for key in VARIANT_KEYS if isinstance(changes.get(key), str)}
    if any(inherited.get(key, tag) != tag for key, tag in variant.items()):
        return changes
    merged = dict(inherited)
    for key, change in changes.items():
        before = inherited.get(key)
        if change is False and key in inherited and not isinstance(before, bool):
            del merged[key]
        elif isinstance(before, dict) and isinstance(change, dict):
            merged[key] = overlay(before, change)
        else:
            merged[key] = change
    return merged
