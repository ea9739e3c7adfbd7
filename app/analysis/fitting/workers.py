"""Where work runs: in this process, on this machine's cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import TypeVar

from app.errors import UserError

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    processes: int | None = 1
    """None: one for each core."""
    scheduler: str | None = None

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task], *, brief: bool) -> Iterator[Result]:
        """The results, in the order in which they are ready. A `brief` task is quicker than compiling."""
        alone = 1 if brief else 0
        processes = min(self.processes or _cores(), len(tasks) - alone)
        if self.scheduler:
            yield from _on_cluster(work, tasks, self.scheduler)
        elif processes <= 1:
            yield from map(work, tasks)
        else:
            # The first task compiles the code and caches it, so that the processes need not each do so.
            yield from map(work, tasks[:alone])
            yield from _in_processes(work, tasks[alone:], processes)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 61)  # The most that a pool may have on Windows.


def _in_processes(work: Callable[[Task], Result], tasks: Sequence[Task], processes: int) -> Iterator[Result]:
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _end_with_parent)
    try:
        for future in as_completed([pool.submit(work, task) for task in tasks]):
            yield future.result()
    except BrokenProcessPool as error:
        raise UserError(
            "A worker process was stopped, perhaps for lack of memory. Run this again with fewer --jobs."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """Leave quietly on Ctrl-C, and do not outlive a parent that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(work: Callable[[Task], Result], tasks: Sequence[Task], address: str) -> Iterator[Result]:
    try:
        import distributed
    except ImportError as error:
        raise UserError(
            "--scheduler needs Dask: install mouselab-server with its `cluster` extra."
        ) from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}.") from error
    with client:
        # The scheduler gives a lost worker's tasks to another.
        futures = [client.submit(work, task, pure=False) for task in tasks]
        try:
            for _, result in distributed.as_completed(futures, loop=client.loop, with_results=True):
                yield result
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise UserError(
                f"The cluster at {address} went down, or one task ended several of its workers. "
                "Run this again to carry on."
            ) from error
