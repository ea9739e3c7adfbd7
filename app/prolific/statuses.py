"""Loading Prolific's statuses, which is also what frees the places of those who returned."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from sqlalchemy import select, update

from app.accounts import audit
from app.analysis.reading.files import File
from app.errors import UserError
from app.prolific.client import Client, Reported
from app.prolific.demographics import read_demographic_export
from app.prolific.ids import digest, is_id
from app.prolific.people import APPROVED, AWAITING_REVIEW, UNDER_WAY, Person, by_run, prolific_runs, take_roll
from app.runs.catalog import current_study, lock_study
from app.runs.clock import now_ms
from app.storage.database import db
from app.storage.prolific import Entrant, Submission
from app.storage.runs import Run
from app.storage.studies import StoredStudy

_MAX_PROLIFIC_STUDIES = 20
_PARALLEL_READS = 4


@dataclass(frozen=True)
class Loaded:
    submissions: int
    erased: int
    studies: Sequence[str] = ()
    unknown_studies: Sequence[str] = ()

    def __str__(self) -> str:
        left_out = f", leaving out {self.erased} of people who were erased" if self.erased else ""
        return f"{self.submissions:,} submission{'s' * (self.submissions != 1)}{left_out}"


def load_from_api(stored: StoredStudy, prolific: Client, logged: bool = True) -> Loaded:
    """All or nothing: half a listing would make the other half look absent."""
    asked_ms, study_ids = now_ms(), _prolific_study_ids(stored)
    prolific.check_token()
    known = [study_id for study_id in study_ids if prolific.has_study(study_id)]
    if not known:
        raise UserError(f"The account of PROLIFIC_API_TOKEN has no study {' or '.join(study_ids)}.")
    listed = [(one, study_id) for study_id in known for one in prolific.submissions(study_id)]
    homes = {one.id: study_id for one, study_id in listed}
    loaded = _store(stored, [one for one, _ in listed], asked_ms, homes)
    if logged:
        audit.record("loaded statuses", stored.name, f"From Prolific's API: {loaded}")
    return Loaded(loaded.submissions, loaded.erased, known, sorted(set(study_ids) - set(known)))


def load_from_export(stored: StoredStudy, file: File) -> Loaded:
    reported = read_demographic_export(file)
    if not any(by_run(prolific_runs(stored), reported)):
        raise UserError(f"Nobody in {file} has opened this study's link. Is it another study's file?")
    loaded = _store(stored, reported, now_ms(), homes=None)
    audit.record("loaded statuses", stored.name, f"From a demographic export: {loaded}")
    return loaded


def look_again(stored: StoredStudy, people: Sequence[Person], prolific: Client) -> None:
    """Store the present status and bonuses of each of these people's submissions."""
    ids = [own.id for person in people for own in person.submissions]
    with ThreadPoolExecutor(_PARALLEL_READS) as pool:
        found = list(pool.map(prolific.submission, ids))
    lock_study(db.session.connection(), stored.id)
    for id_, one in zip(ids, found, strict=True):
        row = update(Submission).filter_by(study_id=stored.id, id=id_)
        db.session.execute(row.values(status=one.status, bonus_pence=sum(one.bonus_payments)))
    _copy_statuses_to_runs(stored)
    db.session.commit()


def _prolific_study_ids(stored: StoredStudy) -> Sequence[str]:
    """Those that the study file lists, or else those in the participants' links."""
    in_links = Counter(run.prolific_study_id for run in prolific_runs(stored) if is_id(run.prolific_study_id))
    commonest = [study_id for study_id, _ in in_links.most_common(_MAX_PROLIFIC_STUDIES)]
    if study_ids := current_study(stored).design.entry.prolific_study_ids or commonest:
        return study_ids
    raise UserError(
        "Nobody has come from Prolific with a STUDY_ID yet, so we do not know which Prolific study this is. "
        "Set entry.prolific_study_ids in the study file."
    )


def _store(
    stored: StoredStudy, reported: list[Reported], loaded_ms: int, homes: dict[str, str] | None
) -> Loaded:
    """`homes` gives each submission's Prolific study. A file does not say, and may be an old one."""
    lock_study(db.session.connection(), stored.id)
    entrants = set(db.session.scalars(select(Entrant.digest).filter_by(study_id=stored.id)))
    held = select(Submission).filter_by(study_id=stored.id).execution_options(populate_existing=True)
    rows = {row.id: row for row in db.session.scalars(held)}
    kept, erased = set(), set()
    for run_id, submissions in by_run(prolific_runs(stored), reported).items():
        for one in submissions:
            if run_id is None and digest(stored, one.prolific_pid or one.id) in entrants:
                erased.add(one.id)
                continue
            kept.add(one.id)
            if one.id not in rows:
                rows[one.id] = Submission(study_id=stored.id, id=one.id, status=one.status, code=one.code)
                db.session.add(rows[one.id])
            elif rows[one.id].loaded_ms > loaded_ms:
                # A load that began after this one has overtaken it.
                continue
            row = rows[one.id]
            row.run_id, row.loaded_ms = run_id or row.run_id, loaded_ms
            row.prolific_pid = one.prolific_pid or row.prolific_pid
            if homes:
                row.prolific_study_id = homes[one.id]
            if homes or not _goes_backwards(row.status, one.status):
                row.status, row.code = one.status, row.code if one.code is None else one.code
    _copy_statuses_to_runs(stored)
    db.session.commit()
    return Loaded(len(kept), len(erased))


def _goes_backwards(held: str, reported: str) -> bool:
    if held in APPROVED:
        return reported not in (held, "APPROVED")
    if held in ("RETURNED", "REJECTED") and reported == AWAITING_REVIEW:
        return True
    return reported in UNDER_WAY and held not in UNDER_WAY


def _copy_statuses_to_runs(stored: StoredStudy) -> None:
    db.session.flush()
    changed: dict[str | None, list[int]] = {}
    for person in take_roll(stored).people:
        if person.status and person.status != person.run.prolific_status:
            changed.setdefault(person.status, []).append(person.run.id)
    for status, run_ids in changed.items():
        db.session.execute(update(Run).where(Run.id.in_(run_ids)).values(prolific_status=status))
