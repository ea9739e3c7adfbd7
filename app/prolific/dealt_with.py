"""Setting aside the mismatches that an experimenter has dealt with. It changes nobody's pay."""

from collections.abc import Collection

from sqlalchemy import delete, select

from app.accounts import audit
from app.errors import UserError
from app.prolific.ids import digest
from app.prolific.people import Roll, take_roll
from app.prolific.reconcile import Mismatch, mismatches_in
from app.runs.catalog import lock_study
from app.storage.database import db
from app.storage.prolific import DealtWith
from app.storage.studies import StoredStudy

ByDigest = dict[str, Mismatch]


def sort_out(stored: StoredStudy, roll: Roll) -> tuple[ByDigest, ByDigest]:
    """Those that are flagged, and those dealt with. One that comes to say something new is flagged again."""
    marked = set(db.session.scalars(select(DealtWith.digest).filter_by(study_id=stored.id)))
    flagged: ByDigest = {}
    dealt_with: ByDigest = {}
    for mismatch in mismatches_in(roll):
        key = digest(stored, f"{mismatch.kind}/{mismatch.run_id}/{mismatch.detail}")
        (dealt_with if key in marked else flagged)[key] = mismatch
    return flagged, dealt_with


def mark(stored: StoredStudy, digests: Collection[str]) -> None:
    lock_study(db.session.connection(), stored.id)
    flagged, _ = sort_out(stored, take_roll(stored))
    chosen = _chosen(flagged, digests)
    db.session.add_all(
        DealtWith(study_id=stored.id, digest=key, run_id=mismatch.run_id) for key, mismatch in chosen.items()
    )
    audit.record("dealt with mismatches", stored.name, _describe(chosen))


def flag_again(stored: StoredStudy, digests: Collection[str]) -> None:
    _, dealt_with = sort_out(stored, take_roll(stored))
    chosen = _chosen(dealt_with, digests)
    db.session.execute(delete(DealtWith).where(DealtWith.study_id == stored.id, DealtWith.digest.in_(chosen)))
    audit.record("flagged mismatches again", stored.name, _describe(chosen))


def _chosen(mismatches: ByDigest, digests: Collection[str]) -> ByDigest:
    if chosen := {key: mismatch for key, mismatch in mismatches.items() if key in digests}:
        return chosen
    raise UserError("That mismatch has changed since the page was drawn. Here is how things stand now.")


def _describe(mismatches: ByDigest) -> str:
    return "; ".join(f"{one.participant or 'No run'}: {one.heading}" for one in mismatches.values())
