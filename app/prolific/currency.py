"""Prolific pays a figure in its own study's currency, whichever we meant."""

from collections.abc import Iterable, Sequence

from app.prolific.client import Client, ProlificError
from app.prolific.dues import Due, currency_of


def currency_on_prolific(ours: str, study_ids: Iterable[str], prolific: Client) -> str | None:
    """Another currency if any of these studies has one, ours if all have it, and None if we cannot tell."""
    answer: str | None = ours
    for study_id in study_ids:
        try:
            if (theirs := prolific.currency(study_id)) != ours:
                return theirs
        except ProlificError:
            answer = None
    return answer


def currency_paid_in(dues: Sequence[Due], prolific: Client) -> str | None:
    """Likewise, for the studies that these people would be paid through."""
    listed = {str(due.person.prolific_study_id) for due in dues if due.person.is_listed_by_api}
    return currency_on_prolific(currency_of(dues), sorted(listed), prolific) if listed else None
