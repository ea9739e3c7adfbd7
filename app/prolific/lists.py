"""Paying by a list that the experimenter pastes into Prolific's website."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import true

from app.analysis.reading.files import File
from app.errors import UserError
from app.prolific import ledger
from app.prolific.dues import Due, batches, bonus_lines, confirmed_dues
from app.prolific.entrants import has_entered
from app.prolific.people import take_roll
from app.storage.prolific import Payment
from app.storage.studies import StoredStudy
from app.studies.pay import to_pence

_MAX_LIST_BYTES = 1024**2
_LINE = re.compile(r"""\W*([0-9a-f]{24})[\s"',;|£$]+(\d{1,5}(?:[.,]\d{1,2})?)[\s"',;|£$]*""")

# Skipping such a line would leave someone who was paid looking unpaid.
_DAMAGED_LINE = re.compile(r"[0-9a-f]{12}|^(?!\W*(?:total|sum)).*[,;|\t]\W{0,3}\d+[.,]\d\d?\W*$")


@dataclass(frozen=True)
class Recorded:
    payment: Payment | None
    new: list[Due]
    already: list[Due]
    """Those who were in a payment before."""


def make_list(stored: StoredStudy, run_ids: Collection[int], confirmed: str) -> Payment:
    """From now on these people are in no other list or payment, unless this one is cancelled."""
    return ledger.open_payment(stored, confirmed_dues(stored, run_ids, confirmed), "list", "listed")


def parts_to_paste(dues: Sequence[Due]) -> list[tuple[str | None, str]]:
    """The lines, with their Prolific study, in as many parts as Prolific needs."""
    return [
        (study_id, bonus_lines((due.person.run.prolific_pid, due.pence) for due in batch))
        for study_id, batch in batches(dues)
    ]


def cancel_list(stored: StoredStudy, payment: Payment) -> None:
    if not ledger.move(stored, payment, ["listed"], "cancelled", freeing=true()):
        raise UserError(f"Payment {payment.id} is not a list that is waiting to be paid.")


def record_paid(stored: StoredStudy, file: File) -> Recorded:
    """Record exactly the lines of a list that was paid, whoever else has finished since it was made."""
    people = {person.run.prolific_pid: person for person in take_roll(stored).people}
    amounts = read_list(file)
    erased = {pid for pid in amounts if pid not in people and has_entered(stored, pid)}
    if unknown := sorted(amounts.keys() - people.keys() - erased):
        raise UserError(f"{file} lists {unknown[0]}, who has no run in {stored.name}. Nothing was recorded.")
    listed = [Due(people[pid], pence) for pid, pence in amounts.items() if pid in people]
    new = [due for due in listed if due.person.paid is None]
    payment = ledger.open_payment(stored, new, "list", "paid") if new else None
    return Recorded(payment, new, [due for due in listed if due.person.paid])


def read_list(file: File) -> dict[str, int]:
    """Pence by Prolific id. Headings, remarks and a total are passed over."""
    if file.size > _MAX_LIST_BYTES:
        raise UserError(f"{file} is larger than 1 MB, so it is not a list of bonuses.")
    amounts: dict[str, int] = {}
    with file.text() as text:
        for number, line in enumerate(map(str.lower, text), 1):
            if found := _LINE.fullmatch(line):
                if found[1] in amounts:
                    raise UserError(f"{file}, line {number} lists {found[1]} for a second time.")
                amounts[found[1]] = to_pence(Decimal(found[2].replace(",", ".")))
            elif _DAMAGED_LINE.search(line):
                raise UserError(f"{file}, line {number} should be a Prolific id and an amount, as in ID,1.39")
    if not any(amounts.values()):
        raise UserError(f"{file} holds no lines of the form ID,1.39")
    return {pid: pence for pid, pence in amounts.items() if pence}
