"""Who holds a place, and which condition and order the next person gets."""

from collections import Counter
from collections.abc import Mapping
from random import Random
from typing import Any

from sqlalchemy import Connection, and_, bindparam, func, literal, or_, select, union_all, update

from app.language import phrase
from app.language.phrases import joined
from app.runs.catalog import lock_study
from app.storage.finishers import COUNTS, ON_PROLIFIC, FinisherCount, add_up
from app.storage.runs import Mode, Run
from app.storage.studies import StoredStudy
from app.studies.steps.events import Refusal
from app.studies.study import Study

RETURN_IT = phrase(
    "door.return_it",
    "If you came from Prolific, please return your submission; it will not count against you.",
)
FULL = phrase("door.full_text", "All places in this study have been taken.")

_MOST_SPARE_COUNTS = 20

# Those at work hold a place too. Someone who falls silent or times out counts again on finishing.
_PLAYING = and_(
    Run.due_ms.is_(None),
    Run.last_seen_ms >= bindparam("recently_ms"),
    ON_PROLIFIC != "TIMED-OUT",
    ON_PROLIFIC != "SCREENED OUT",
)
_EXPECTED_BACK = and_(
    Run.due_ms.is_not(None), or_(Run.closes_ms.is_(None), Run.closes_ms >= bindparam("now_ms"))
)
# Written once, since consent holds the study's lock while it runs them.
_OWN_PLACE = (
    select(Run.seed, Run.condition, StoredStudy.places).join(StoredStudy).where(Run.id == bindparam("run"))
)
_PLACES_TAKEN = union_all(
    select(
        FinisherCount.condition, FinisherCount.counterbalance, func.sum(FinisherCount.finishers), func.count()
    )
    .filter_by(study_id=bindparam("study"), mode=bindparam("mode"))
    .group_by(FinisherCount.condition, FinisherCount.counterbalance),
    select(Run.condition, Run.counterbalance, func.count(), literal(0))
    .filter_by(study_id=bindparam("study"), mode=bindparam("mode"), status="active")
    .where(or_(_PLAYING, _EXPECTED_BACK), COUNTS)
    .group_by(Run.condition, Run.counterbalance),
)

Taken = Counter[tuple[str, str]]
"""Places, by condition and counterbalanced order."""


def with_advice(message: str, study: Study) -> str:
    """For someone who is turned away: what to do about it, if their recruiter expects something."""
    return joined(message, RETURN_IT) if study.design.entry.uses_prolific else message


def places_taken(
    connection: Connection, study_id: int, mode: Mode, study: Study, now_ms: int
) -> dict[str, int]:
    """By condition. Live, preview and simulated runs are each balanced among themselves."""
    return _by_condition(places_by_order(connection, study_id, mode, study, now_ms), study)


def places_by_order(connection: Connection, study_id: int, mode: Mode, study: Study, now_ms: int) -> Taken:
    return _added(_counts(connection, study_id, mode, study, now_ms))


def with_room(taken: dict[str, int], places: dict[str, int]) -> dict[str, int]:
    return {name: count for name, count in taken.items() if name not in places or count < places[name]}


def assign_place(
    connection: Connection, run_id: int, study_id: int, mode: Mode, study: Study, now_ms: int
) -> tuple[str, str | None]:
    """One of the emptiest conditions, and one of its rarest orders. The study is locked until a commit."""
    lock_study(connection, study_id)
    seed, condition, places = connection.execute(_OWN_PLACE, {"run": run_id}).one()
    if condition:  # A second copy of this very request got in first, so this one will store nothing.
        return condition, None
    counts = _counts(connection, study_id, mode, study, now_ms)
    taken = _added(counts)
    if sum(rows for *_, rows in counts) > len(taken) + _MOST_SPARE_COUNTS:
        add_up(connection, and_(FinisherCount.study_id == study_id, FinisherCount.mode == mode))
    if not (candidates := with_room(_by_condition(taken, study), places if mode == "live" else {})):
        raise Refusal("study_full", with_advice(FULL, study))
    rng = Random(f"{seed}/condition")
    condition = _rarest(candidates, rng)
    orders, in_all = study.orders[condition], Counter[str]()
    for (_, order), count in taken.items():
        in_all[order] += count
    # A tie within the condition goes to the order that the whole study has least of.
    if order := _rarest({one: (taken[condition, one], in_all[one]) for one in orders.counterbalanced}, rng):
        connection.execute(update(Run).filter_by(id=run_id).values(counterbalance=order))
    return condition, orders.draw(order, seed)


def _rarest(counts: Mapping[str, Any], rng: Random) -> str:
    fewest = min(counts.values())
    return rng.choice([name for name, count in counts.items() if count == fewest])


def _counts(connection: Connection, study_id: int, mode: Mode, study: Study, now_ms: int) -> list[Any]:
    """Rows of condition, order, places, and how many stored counts were read.

    It is one statement, so that someone who finishes meanwhile is counted exactly once.
    """
    recently_ms = now_ms - round(study.design.absence.lose_place_after_minutes * 60_000)
    values = {"study": study_id, "mode": mode, "now_ms": now_ms, "recently_ms": recently_ms}
    return list(connection.execute(_PLACES_TAKEN, values))


def _added(counts: list[Any]) -> Taken:
    taken: Taken = Counter()
    for condition, order, places, _ in counts:
        taken[condition, order or ""] += places
    return taken


def _by_condition(taken: Taken, study: Study) -> dict[str, int]:
    sums: Counter[str] = Counter()
    for (condition, _), places in taken.items():
        sums[condition] += places
    return {condition: sums[condition] for condition in study.timelines}
