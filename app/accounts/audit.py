"""The log of who changed, exported, paid or erased what."""

from flask import g, has_request_context
from sqlalchemy import select

from app.runs.clock import now_ms
from app.storage.accounts import AuditEntry
from app.storage.database import db


def record(action: str, study_name: str | None = None, detail: str = "") -> None:
    """Commits, together with whatever else is in the session.

    `action` is a few words in the past tense. The log outlives an erasure, so `detail` may hold our own
    participant ids but never a Prolific id or an answer.
    """
    actor = g.get("actor", "a visitor" if has_request_context() else "the command line")
    db.session.add(
        AuditEntry(at_ms=now_ms(), actor=actor, action=action, study_name=study_name, detail=detail)
    )
    db.session.commit()


def entries(study_name: str | None, before_id: int | None, limit: int) -> list[AuditEntry]:
    """Newest first, for one study or for all."""
    query = select(AuditEntry).order_by(AuditEntry.id.desc()).limit(limit)
    if study_name:
        query = query.filter_by(study_name=study_name)
    if before_id:
        query = query.where(AuditEntry.id < before_id)
    return list(db.session.scalars(query))
