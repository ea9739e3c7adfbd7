"""Prolific's ids, and what stands in for them once a person is erased."""

import hashlib
import re

from app.storage.studies import StoredStudy
from app.studies.schema import PROLIFIC_ID

_ID = re.compile(rf"\b{PROLIFIC_ID}\b")


def is_id(text: str | None) -> bool:
    return text is not None and _ID.fullmatch(text) is not None


def ids_in(text: str) -> set[str]:
    return set(_ID.findall(text))


def without_ids(text: str) -> str:
    """For a message that is kept for longer than a person's run may be."""
    return _ID.sub("(an id)", text)


def digest(stored: StoredStudy, prolific_id: str) -> str:
    """Recognises an id within one study, and cannot be turned back into it.

    The server's secret is no part of it: losing that must not make anyone payable again.
    """
    return hashlib.sha256(f"1/{stored.id}/{stored.created_ms}/{prolific_id}".encode()).hexdigest()
