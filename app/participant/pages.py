"""The study's link, and the one page on which a run is played."""

from flask import Blueprint, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from app.prolific.entry_token import check_entry_token
from app.prolific.statuses import note_entry
from app.runs.catalog import find_study, study_at
from app.runs.entry import Link, TurnedAway, enter, enter_simulated
from app.storage.database import db
from app.storage.runs import Run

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
        link, token = Link.from_query(request.args), request.args.get("prolific_token")
        run = enter(stored, link, lambda study: check_entry_token(study, link, token, request.host_url))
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
