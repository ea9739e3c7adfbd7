"""How a bot's time passes."""

import time
from dataclasses import dataclass
from typing import Protocol


class Pace(Protocol):
    skips_waits: bool
    """Whether the server must be asked to skip waits, because its clock does not follow this one."""
    batches: bool
    """Whether to save requests by holding back actions that a browser would send at once."""

    def now_ms(self) -> int: ...

    def pass_ms(self, duration_ms: float) -> None: ...


@dataclass
class FastPace:
    """Time passes at once. A server in the same process can take `now_ms` as its clock."""

    moment_ms: int = 0
    skips_waits: bool = True
    batches: bool = True

    def now_ms(self) -> int:
        return self.moment_ms

    def pass_ms(self, duration_ms: float) -> None:
        self.moment_ms += round(duration_ms)


class HumanPace:
    skips_waits = False
    batches = False

    def now_ms(self) -> int:
        return time.monotonic_ns() // 1_000_000

    def pass_ms(self, duration_ms: float) -> None:
        time.sleep(duration_ms / 1000)
