"""What should be true before people are sent to a study."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import url_for

from app.storage.studies import StoredStudy
from app.studies.pay import PROLIFIC_MINIMUM_HOURLY
from app.studies.steps.consent import Consent
from app.studies.steps.device import Device
from app.studies.steps.quiz import Quiz
from app.studies.study import Study

_PROLIFIC_PARAMETERS = "&".join(
    f"{name}={{{{%{name}%}}}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
)
_PRIVATE_NAME = re.compile(r"[^.]*|.*\.(localhost|local|internal|lan|test|home\.arpa)")

ENDINGS = {
    "complete": "Finished",
    "no_consent": "No consent",
    "unsuitable_device": "Unsuitable device",
    "failed_quiz": "Failed the quiz",
    "timed_out": "Timed out",
}


@dataclass(frozen=True)
class Check:
    passed: bool
    heading: str
    advice: str = ""


def study_link(stored: StoredStudy) -> str:
    return url_for("participant.entry", study_name=stored.name, _external=True)


def prolific_link(stored: StoredStudy) -> str:
    return f"{study_link(stored)}?{_PROLIFIC_PARAMETERS}"


def checklist(stored: StoredStudy, study: Study) -> list[Check]:
    return [_consent(study), _codes(study), _pay(study), _link(study_link(stored)), _places(stored, study)]


def possible_endings(study: Study) -> list[str]:
    timelines = study.timelines.values()
    can_happen = {
        "unsuitable_device": any(timeline.of_kind(Device) for timeline in timelines),
        "failed_quiz": any(timeline.of_kind(Quiz) for timeline in timelines),
        "timed_out": study.design.absence.end_after_minutes is not None,
    }
    return [status for status in ENDINGS if can_happen.get(status, True)]


def is_public_https(link: str) -> bool:
    parts = urlsplit(link)
    host = parts.hostname or ""
    try:
        return parts.scheme == "https" and ip_address(host).is_global
    except ValueError:
        return parts.scheme == "https" and not _PRIVATE_NAME.fullmatch(host)


def _consent(study: Study) -> Check:
    if any(step.is_placeholder for step in study.timeline(None).of_kind(Consent).values()):
        advice = "Replace each part in square brackets with the wording that your ethics board approved."
        return Check(False, "The consent text is a placeholder", advice)
    return Check(True, "The consent text is your own")


def _codes(study: Study) -> Check:
    endings = {status: getattr(study.design.endings, status) for status in possible_endings(study)}
    if missing := [ENDINGS[status].lower() for status, own in endings.items() if own.has_placeholder_code]:
        advice = f"Under [endings], enter Prolific's code for: {', '.join(missing)}."
        return Check(False, "Completion codes are placeholders", advice)
    if sum(ending.code == endings["complete"].code for ending in endings.values()) > 1:
        advice = "Prolific could not tell finishers from the rest. Give each ending a code of its own."
        return Check(False, "Another ending has the finishers' code", advice)
    return Check(True, "Every ending has a completion code")


def _pay(study: Study) -> Check:
    pay, longest = study.design.pay, max(study.timelines.values(), key=lambda timeline: timeline.seconds)
    hourly, minimum = pay.hourly(longest.seconds), PROLIFIC_MINIMUM_HOURLY[pay.currency]
    rate = (
        f"{pay.spell(pay.base)} for about {longest.seconds / 60:.0f} minutes is {pay.spell(hourly)} an hour, "
        f"and the minimum is {pay.spell(minimum)}."
    )
    if hourly < minimum:
        return Check(False, "Pay is below Prolific's minimum", f"{rate} Bonuses do not count towards it.")
    return Check(True, "Pay meets Prolific's minimum", rate)


def _link(link: str) -> Check:
    if is_public_https(link):
        return Check(True, "The link is public HTTPS")
    advice = f"Participants cannot safely reach {link}. Serve it over HTTPS, and set MOUSELAB_PUBLIC_URL."
    return Check(False, "The link is not public HTTPS", advice)


def _places(stored: StoredStudy, study: Study) -> Check:
    unlimited = [condition for condition in study.timelines if condition not in stored.places]
    if len(unlimited) == len(study.timelines):
        return Check(True, "Places are not limited here", "Prolific's own limit decides how many take part.")
    if unlimited:
        advice = f"Once the others are full, everyone will go to {' or '.join(unlimited)}."
        return Check(False, "Only some conditions have a limit", advice)
    return Check(True, f"There are {sum(stored.places[name] for name in study.timelines):,} places")
