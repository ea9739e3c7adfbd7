"""Notes that point at particular records. These can hold workers' ids, which a report leaves out."""

from collections import Counter
from collections.abc import Iterable, Sequence

UNREADABLE = "A record could not be read."
_WHERE = " Where: "
_MAX_PLACES = 5


def record_note(remark: str, *places: str) -> str:
    """`remark` is a sentence that names nobody."""
    more = f"; and {len(places) - _MAX_PLACES:,} more" if len(places) > _MAX_PLACES else ""
    return f"{remark}{_WHERE}{'; '.join(places[:_MAX_PLACES]).removesuffix('.')}{more}."


def count_unreadable(notes: Iterable[str]) -> int:
    return sum(note.startswith(UNREADABLE) for note in notes)


def without_places(notes: Sequence[str]) -> list[str]:
    remarks = Counter(note.partition(_WHERE)[0] for note in notes)
    return [remark if n == 1 else f"{remark} This happened {n:,} times." for remark, n in remarks.items()]
