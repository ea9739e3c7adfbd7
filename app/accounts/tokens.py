"""API tokens, with which a script may export."""

import secrets

from sqlalchemy import select

from app.accounts import audit
from app.accounts.digests import digest
from app.errors import UserError
from app.runs.clock import now_ms
from app.storage.accounts import ApiToken
from app.storage.database import db

MAX_LABEL_CHARACTERS = 64
_PREFIX = "mlab_"


def create_token(label: str) -> str:
    """The token, which cannot be read again."""
    label = " ".join(label.split())
    if not (0 < len(label) <= MAX_LABEL_CHARACTERS and label.isprintable()):
        raise UserError(f"A token needs a label of 1 to {MAX_LABEL_CHARACTERS} printable characters.")
    token = _PREFIX + secrets.token_urlsafe(32)
    db.session.add(ApiToken(label=label, digest=digest(token), created_ms=now_ms()))
    audit.record("created a token", detail=label)
    return token


def find_token(token: str) -> ApiToken | None:
    return db.session.scalar(select(ApiToken).filter_by(digest=digest(token), revoked_ms=None))


def valid_tokens() -> list[ApiToken]:
    return list(db.session.scalars(select(ApiToken).filter_by(revoked_ms=None).order_by(ApiToken.id)))


def revoke_token(token: ApiToken) -> None:
    token.revoked_ms = now_ms()
    audit.record("revoked a token", detail=token.label)
