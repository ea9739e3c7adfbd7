"""`mouselab bonuses`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.cli.database import data_option, opened

if TYPE_CHECKING:
    from app.storage.studies import StoredStudy


@click.command()
@click.option("--study", required=True, metavar="NAME")
@click.option(
    "--mark-paid",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Record that the list in this file was paid, so that its people are not listed or paid again.",
)
@data_option
def bonuses(study: str, mark_paid: Path | None, data: Path) -> None:
    """Print the unpaid bonuses and partial pay, as a list to paste into Prolific."""
    from app.runs.catalog import require_study

    with opened(data):
        stored = require_study(study)
        if mark_paid:
            _mark_paid(stored, mark_paid)
        else:
            _print_list(stored)


def _print_list(stored: "StoredStudy") -> None:
    from app.accounts import audit
    from app.admin.jobs.payment import refuse_if_under_way
    from app.prolific import ledger
    from app.prolific.dues import currency_of, dues_in, spell_pence, spell_people, total_pence
    from app.prolific.lists import parts_to_paste
    from app.prolific.people import take_roll

    refuse_if_under_way(stored)
    owed = dues_in(take_roll(stored))
    if dues := [due for due in owed if not due.hold]:
        total = f"{spell_pence(total_pence(dues), currency_of(dues))} to {spell_people(len(dues))}"
        audit.record("listed bonuses", stored.name, total)
        parts, first = parts_to_paste(dues), 1
        for study_id, lines in parts:
            click.echo(lines, nl=False)
            last = first + lines.count("\n") - 1
            if len(parts) > 1:
                _tell(f"Paste lines {first} to {last} by themselves, into the Prolific study {study_id}.")
            first = last + 1
        _tell(f"Check that the study is in {currency_of(dues)} on Prolific too: it converts nothing.")
        _tell(f"{total}. Save this list, and once it is paid record that with --mark-paid FILE.")
    else:
        _tell("There is nobody to list.")
    for due in owed:
        if due.hold:
            amount = spell_pence(due.pence, due.person.currency)
            _tell(f"Held back: {due.person.participant}, {amount}. {due.hold}.")
    for payment in ledger.payments(stored):
        if payment.state in ledger.MAYBE_UNPAID:
            state = ledger.STATE_NAMES[payment.state]
            _tell(f"Left out: payment {payment.id} on the dashboard, {ledger.describe(payment)}. {state}.")


def _mark_paid(stored: "StoredStudy", path: Path) -> None:
    from app.analysis.reading.files import File
    from app.prolific import ledger
    from app.prolific.dues import spell_pence, spell_people
    from app.prolific.lists import record_paid

    recorded = record_paid(stored, File.on_disk(path))
    _tell(f"Recorded as paid: {ledger.describe(recorded.payment)}." if recorded.payment else "Nothing new.")
    for due in recorded.new:
        if due.pence != (person := due.person).owed_pence:
            paid, owed = (spell_pence(pence, person.currency) for pence in (due.pence, person.owed_pence))
            _tell(f"{person.participant} was paid {paid} but had earned {owed}. Settle that on Prolific.")
    if recorded.already:
        _tell(f"Already in a payment, and left as they were: {spell_people(len(recorded.already))}.")
    earlier = (due.person.paid for due in recorded.already)
    for number in sorted({paid.payment_id for paid in earlier if paid and paid.state == "listed"}):
        _tell(
            f"Payment {number} on the dashboard lists some of these people, and pasting it would pay them "
            "twice. If you pasted it, mark it as paid. If not, cancel it and run this command again."
        )


def _tell(message: str) -> None:
    """Standard output holds the list and nothing else."""
    click.echo(message, err=True)
