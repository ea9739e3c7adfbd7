"""Remembering that a person has taken part, in a form that can outlast their erasure."""

from sqlalchemy import exists, select, update

from app.prolific.ids import digest
from app.runs.catalog import lock_study
from app.runs.entry import Link, been_here_before
from app.storage.database import db
from app.storage.prolific import Entrant, Submission
from app.storage.runs import Run
from app.storage.studies import StoredStudy


def note_entry(stored: StoredStudy, run: Run) -> None:
    """Tie what we hold of this person to their run, so that erasing the run erases all of it."""
    if run.mode != "live" or not run.prolific_pid:
        return
    ids = [id_ for id_ in (run.prolific_pid, run.prolific_session_id) if id_]
    if all(has_entered(stored, id_) for id_ in ids):
        return
    lock_study(db.session.connection(), stored.id)
    for id_ in ids:
        db.session.merge(Entrant(study_id=stored.id, digest=digest(stored, id_)))
    theirs = update(Submission).filter_by(study_id=stored.id, prolific_pid=run.prolific_pid)
    db.session.execute(theirs.values(run_id=run.id))
    db.session.commit()


def has_entered(stored: StoredStudy, prolific_id: str) -> bool:
    return db.session.get(Entrant, (stored.id, digest(stored, prolific_id))) is not None


def turn_away_if_erased(stored: StoredStudy, link: Link) -> None:
    """They know the task by now, and may have been paid for it."""
    if link.pid and has_entered(stored, link.pid):
        # A newcomer's other tab may have begun the run a moment ago.
        theirs = exists().where(Run.study_id == stored.id, Run.mode == "live", Run.prolific_pid == link.pid)
        if not db.session.scalar(select(theirs)):
            raise been_here_before()
