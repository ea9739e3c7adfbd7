"""The server's time, which tests and simulations replace through the `CLOCK` setting."""

import time
from datetime import UTC, datetime, timedelta

from flask import current_app

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def system_clock() -> int:
    return time.time_ns() // 1_000_000


def now_ms() -> int:
    return int(current_app.config["CLOCK"]())


def as_datetime(moment_ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=moment_ms)
