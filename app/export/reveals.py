"""Times to reveal. The browser can report one only with a later event than its click."""

from statistics import median

from app.dataset.cells import Block
from app.export.selection import ExportedRun, Selection
from app.storage.runs import StoredEvent


def take_reveal_times(selection: Selection, run: ExportedRun, log: Block) -> list[float | None]:
    """For each event of a run's log, by column, the time of its click. They are taken out of `details`."""
    times: list[float | None] = [None] * len(log["kind"])
    if not run.state.tally.timed_clicks:
        return times
    untimed: dict[int, int] = {}
    reported = log["details"].take("reveal_times", log["details"].having("reveal_times"))
    for index, (kind, node) in enumerate(zip(log["kind"], log["node"], strict=True)):
        for reveal in reported.get(index) or ():
            if (click := untimed.pop(reveal["node"], None)) is not None:
                times[click] = reveal["ms"]
        if kind == "click":
            untimed[node] = index
    known = [ms for ms in times if ms is not None]
    selection.median_reveal_ms[run.row["id"]] = median(known) if known else None
    return times


def median_reveal_ms(selection: Selection, run: ExportedRun) -> float | None:
    """The log is read for it only if events.csv has not been written first."""
    if run.state.tally.timed_clicks and run.row["id"] not in selection.median_reveal_ms:
        take_reveal_times(selection, run, selection.block(StoredEvent, run, "kind", "node", "details"))
    return selection.median_reveal_ms.get(run.row["id"])
