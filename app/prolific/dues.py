"""Who is still owed a bonus or partial pay, and whom an experimenter should look at first."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from app.errors import UserError
from app.prolific.client import MAX_BONUSES
from app.prolific.people import Person, Roll, take_roll
from app.storage.studies import StoredStudy
from app.studies.pay import from_pence, spell_money


@dataclass(frozen=True)
class Due:
    person: Person
    pence: int
    hold: str | None = None
    """Why they are paid only if an experimenter picks them."""


def dues_in(roll: Roll) -> list[Due]:
    return [
        Due(person, person.owed_pence, _hold(person))
        for person in roll.people
        if person.owed_pence > 0 and person.paid is None
    ]


def chosen_dues(stored: StoredStudy, run_ids: Collection[int]) -> list[Due]:
    if not run_ids:
        raise UserError("Choose at least one person to pay.")
    dues = [due for due in dues_in(take_roll(stored)) if due.person.run.id in run_ids]
    if len(dues) < len(set(run_ids)):
        raise UserError(
            "Some of these people are already in a payment, or were erased. Nothing more was paid."
        )
    currency_of(dues)
    return dues


def confirmed_dues(stored: StoredStudy, run_ids: Collection[int], confirmed: str) -> list[Due]:
    """The chosen dues, provided that they are still what the experimenter saw."""
    dues = chosen_dues(stored, run_ids)
    if fingerprint(dues) != confirmed:
        raise UserError(
            "Prolific now shows a bonus or a new status for some of these people. "
            "Nothing was paid. Look at who is held back, and choose again."
        )
    return dues


def fingerprint(dues: Iterable[Due]) -> str:
    """Changes with the people, their amounts, and the reasons to hold them back."""
    facts = [(due.person.run.id, due.pence, due.hold) for due in dues]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def total_pence(dues: Iterable[Due]) -> int:
    return sum(due.pence for due in dues)


def currency_of(dues: Sequence[Due]) -> str:
    currencies = {due.person.currency for due in dues}
    if len(currencies) > 1:
        raise UserError(
            "The study's currency changed while it ran, and a payment can be in only one. "
            "Choose the people of one currency at a time, on the dashboard."
        )
    return currencies.pop()


def batches(dues: Iterable[Due]) -> Iterator[tuple[str | None, list[Due]]]:
    """Prolific takes bonuses for one of its studies at a time, and only so many at once."""
    by_study: dict[str | None, list[Due]] = defaultdict(list)
    for due in dues:
        by_study[due.person.prolific_study_id].append(due)
    for study_id, same_study in by_study.items():
        for start in range(0, len(same_study), MAX_BONUSES):
            yield study_id, same_study[start : start + MAX_BONUSES]


def spell_pence(pence: int, currency: str) -> str:
    return spell_money(from_pence(pence), currency)


def spell_sum(amounts: Iterable[tuple[int, str]], currency_if_none: str) -> str:
    """Of pence with their currency, which may have been changed while the study ran."""
    sums: Counter[str] = Counter()
    for pence, currency in amounts:
        if pence:
            sums[currency] += pence
    return " + ".join(spell_pence(sums[currency], currency) for currency in sums or [currency_if_none])


def spell_people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def bonus_lines(amounts: Iterable[tuple[str, int]]) -> str:
    """From ids and pence to Prolific's lines, which are in pounds or dollars."""
    return "".join(f"{id_},{from_pence(pence)}\n" for id_, pence in amounts)


def _hold(person: Person) -> str | None:
    if pence := person.pence_on_prolific:
        return f"Prolific already shows a bonus of {spell_pence(pence, person.currency)}"
    if person.is_missing_on_prolific:
        return "Absent on Prolific"
    if person.finished and person.status == "RETURNED":
        return "Finished, then returned"
    if person.finished and person.status == "REJECTED":
        return "Rejected on Prolific"
    if not person.finished and person.is_approved:
        return "Approved on Prolific, so already paid for their time"
    return None
