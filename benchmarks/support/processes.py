"""Starting other servers, and reading what a server has used."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


def family(pid: int) -> list[int]:
    return [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]


def cpu_ms(pids: Sequence[int]) -> dict[int, float]:
    """User and system time, by process. The times in /proc move in steps of 10 ms, which is too coarse."""
    used = {}
    for pid in pids:
        with suppress(OSError):
            # Linux's name for a process's CPU clock, as clock_getcpuclockid(3) gives it.
            used[pid] = time.clock_gettime_ns(~pid << 3 | 2) / 1e6
    return used


def cpu_ms_since(before: dict[int, float]) -> float:
    return sum(now - before[pid] for pid, now in cpu_ms(list(before)).items())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def listening(command: Sequence[str], port: int, folder: Path, env: dict[str, str]) -> Iterator[int]:
    """Run the command in `folder` until the block ends. Gives its process id once it has opened the port."""
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | env, stdout=output, stderr=output, start_new_session=True
        )
    try:
        while process.poll() is None:
            with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        else:
            raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
        yield process.pid
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
