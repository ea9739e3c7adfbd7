"""events.csv and stroop.csv. They hold nearly all of an export's rows, so they are made by the column."""

from collections.abc import Iterator
from itertools import pairwise

from app.dataset.cells import Block
from app.export.plugin_steps import shared_log
from app.export.reveals import take_reveal_times
from app.export.selection import ExportedRun, Selection
from app.storage.runs import StoredEvent, StroopRow


def events(selection: Selection) -> Iterator[Block]:
    for run, stored in selection.blocks(StoredEvent):
        reveal_ms = take_reveal_times(selection, run, stored)
        log, first_ms = shared_log(selection, run, stored), run.state.first_event_ms
        yield log | {
            "reveal_ms": reveal_ms,
            "participant": [run.participant] * len(log["seq"]),
            "server_time": log["server_ms"],
            "elapsed_ms": [moment_ms - first_ms for moment_ms in log["server_ms"]],
        }


def stroop(selection: Selection) -> Iterator[Block]:
    for run, block in selection.blocks(StroopRow):
        again = _words_shown_again(selection, run) if block["seq"] and run.state.tally.reloads else ()
        yield block | {
            "participant": [run.participant] * len(block["seq"]),
            "shown_again": [seq in again for seq in block["seq"]],
        }


def _words_shown_again(selection: Selection, run: ExportedRun) -> set[int]:
    """By `seq`, the responses that came first after a page load in the middle of a block."""
    log = selection.block(StoredEvent, run, "seq", "kind")
    kinds = zip(log["seq"], log["kind"], strict=True)
    marks = ((seq, kind) for seq, kind in kinds if kind in ("open", "start", "stroop"))
    return {seq for (_, before), (seq, _) in pairwise(marks) if before == "open"}
