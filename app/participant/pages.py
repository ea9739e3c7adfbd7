"""The study's link, and the one page on which a run is played."""

from flask import Blueprint, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from app.prolific.entrants import note_entry, turn_away_if_erased
from app.prolific.entry_token import check_entry_token
from app.runs.catalog import find_study, study_at
from app.runs.entry import Link, TurnedAway, enter, enter_simulated
from app.storage.database import db
from app.storage.runs import Run
from app.studies.study import Study

pages = Blueprint("participant", __name__)


@pages.get("/s/<study_name>", strict_slashes=False)
def entry(study_name: str) -> ResponseReturnValue:
    stored = find_study(study_name)
    if stored is None:
        raise TurnedAway(
            "There is no such study", "Please check the link, or tell the researcher who gave it to you.", 404
        )
    if marker := request.args.get("simulated"):
        run = enter_simulated(stored, marker, current_app.config["SECRET_KEY"])
    else:
        link = Link.from_query(request.args)

        def vouch(study: Study) -> None:
            check_entry_token(study, link, request.args.get("prolific_token"), request.host_url)
            turn_away_if_erased(stored, link)

        run = enter(stored, link, vouch)
        note_entry(stored, run)
    return redirect(url_for(".run_page", token=run.token))


@pages.get("/run/<token>")
def run_page(token: str) -> ResponseReturnValue:
    run = db.session.scalar(select(Run).filter_by(token=token))
    if run is None:
        raise TurnedAway("This page does not exist", "Please open the study's link again.", 404)
    return render_template(
        "participant/run.html",
        title=study_at(run.version_id).design.title,
        state_url=url_for("participant_api.state", token=token),
        events_url=url_for("participant_api.events", token=token),
        preview=run.mode == "preview",
        may_skip=run.may_skip,
    )


@pages.errorhandler(TurnedAway)
def notice(error: TurnedAway) -> ResponseReturnValue:
    return render_template("participant/notice.html", heading=error.heading, message=str(error)), error.status
