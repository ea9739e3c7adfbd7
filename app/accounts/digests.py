"""Tokens and links are stored as digests, so that a copy of the database opens nothing."""

import hashlib


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
