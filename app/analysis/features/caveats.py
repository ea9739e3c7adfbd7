"""Where participants knew more than the features say."""

from collections.abc import Iterable

from app.analysis.dataset import Dataset, Participant
from app.analysis.notes import without_places

_LATE_CLICKS = (
    "Some clicks came after a move. Strategies and learning models take every click to come before the first "
    "move, and know nothing that walking revealed, so they describe these trials only roughly."
)


def caveats_for(data: Dataset, participants: Iterable[Participant]) -> list[str]:
    # A dataset does not keep which nodes were free. The importer's note is all that tells of them.
    free_nodes = without_places([note for note in data.notes if "nodes were shown free" in note])
    late = any(any(trial.moves_before_click) for person in participants for trial in person.trials)
    return free_nodes + [_LATE_CLICKS] * late
