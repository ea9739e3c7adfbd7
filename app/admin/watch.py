"""The Watch tab."""

from collections import Counter
from collections.abc import Iterable

from flask import render_template, request

from app.admin.blueprint import admin
from app.admin.monitor import measures
from app.admin.monitor.curves import Chart, learning_curves
from app.admin.monitor.factors import standings_by_level
from app.admin.monitor.flags import FLAGS
from app.admin.monitor.funnel import funnel
from app.admin.monitor.health import concerns
from app.admin.monitor.runs import ONGOING, STANDINGS, by_condition, runs_by_mode, summaries
from app.admin.monitor.sessions import RETURNS, session_progress
from app.prolific.spelling import spell_sum
from app.runs.balance import places_by_order, places_taken, with_room
from app.runs.catalog import current_study
from app.runs.clock import now_ms
from app.runs.sessions import due_for
from app.storage.database import db, keep_to_one_core
from app.storage.priority import LongList
from app.storage.runs import Mode, Run
from app.storage.studies import StoredStudy
from app.studies.sessions import session_count

MODES: dict[Mode, str] = {"live": "Live", "simulated": "Simulated", "preview": "Previews"}
_COLOURS = 12


def chosen_mode(counts: Counter[str]) -> Mode:
    """Simulated runs stand in only while there are no live ones."""
    usual: Mode = "simulated" if counts["simulated"] and not counts["live"] else "live"
    return next((mode for mode in MODES if mode == request.args.get("mode")), usual)


def _series(names: Iterable[str]) -> dict[str, str]:
    """The classes that give each line its colour."""
    return {name: f"series-{n % _COLOURS}{' dashed' * (n // _COLOURS % 2)}" for n, name in enumerate(names)}


@admin.get("/studies/<study_name>/")
def watch(stored: StoredStudy) -> str:
    keep_to_one_core()
    study, counts, now = current_study(stored), runs_by_mode(stored), now_ms()
    mode = chosen_mode(counts)
    everyone = summaries(stored, Run.mode == mode)
    versions = Counter(run.row.version for run in reversed(everyone))
    version = next((number for number in versions if number == request.args.get("version", type=int)), None)
    runs = LongList(run for run in everyone if version in (None, run.row.version))
    only = [Run.version_id == runs[0].row.version_id] if version else []
    groups = by_condition(study, runs)
    # By everyone, oldest first, so that neither a choice of version nor a newcomer changes a colour.
    colours = by_condition(study, reversed(everyone))
    included = by_condition(study, (run for run in runs if not run.is_excluded))
    is_limited = mode == "live" and study.timelines.keys() <= stored.places.keys()
    taken = places_taken(db.session.connection(), stored.id, mode, study, now)
    by = next((factor for factor in study.design.factors if factor == request.args.get("by")), None)
    curves = learning_curves(stored.id, mode, study, *only, factor=by)
    orders = {order: None for own in study.orders.values() for order in own.counterbalanced if order}
    earned = ((run.earned_pence, run.study.design.pay.currency) for run in runs)
    sessions = session_progress(study, runs) if session_count(study) > 1 else []
    return render_template(
        "admin/watch.html",
        study=study,
        now_ms=now,
        mode=mode,
        modes=MODES,
        counts=counts,
        runs=runs,
        versions=versions,
        version=version,
        groups=groups,
        series=_series(colours),
        by=by,
        level_series=_series(study.design.factors.get(by or "", ())),
        standings_at=standings_by_level(study, runs),
        orders=orders,
        taken_by_order=orders and places_by_order(db.session.connection(), stored.id, mode, study, now),
        concerns=concerns(stored, study, mode, runs),
        standing_names=STANDINGS,
        standings=Counter(run.counted_as for run in runs),
        standings_in={name: Counter(run.counted_as for run in group) for name, group in groups.items()},
        before_consent=Counter(run.counted_as for run in runs if not run.row.condition),
        finishers=sum(run.standing == "complete" for run in runs),
        with_place=sum(
            run.counted_as == "complete" and (not is_limited or run.row.condition in taken) for run in runs
        ),
        stopped=sum(run.standing not in ("complete", *ONGOING) for run in runs),
        taken=taken,
        is_full=is_limited and not with_room(taken, stored.places),
        places=sum(stored.places[name] for name in study.timelines) if is_limited else None,
        sessions=sessions,
        return_names=RETURNS,
        due_ids={n: due_for(stored, n) for n in range(2, len(sessions) + 1) if mode == "live"},
        funnel=funnel(study, groups),
        charts={measure: Chart(own, measure) for measure, own in curves.items()},
        overall=measures.durations(study, runs),
        durations={
            name: times for name, group in groups.items() if (times := measures.durations(study, group))
        },
        quiz=measures.quiz_errors(stored.id, mode, study, *only),
        stroop={name: means for name, group in included.items() if (means := measures.stroop_means(group))},
        flag_rules=FLAGS,
        flags=Counter(flag.kind for run in runs for flag in run.flags),
        earned=spell_sum(earned, study.design.pay.currency),
    )
