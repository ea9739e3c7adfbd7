"""A crowd of participants that is cheap enough to share a machine with the server that it measures.

They play the `scarcity` preset at random, all from one thread, and only ever against loopback.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from random import Random
from time import monotonic
from typing import Any
from urllib.parse import urljoin

from pydantic_core import from_json, to_json

from app.simulation.cohort import Cohort

STUDY = "scarcity"
QUICK_MS = 100
QUICK_SHARE = 0.99
SECONDS_BETWEEN_ACTIONS = (1, 3)

_PATIENCE_SECONDS = 12
_FIRST_ARRIVALS_A_SECOND = 8
# In ten seconds. That is nearly the pace at which a whole crowd would arrive within a minute.
_GROWTH = 1.15
# A person answers about one word a second.
_STROOP_ANSWERS_A_REQUEST = 2
_HEADER = re.compile(r"\r\n(content-length|location|refresh): ([^\r]*)", re.IGNORECASE)
_NAMED_FILE = re.compile(r"""["'(]((?:/static|\.\.?)/[\w./-]+\.(?:js|css|svg)(?:\?[\w=]+)?)["')]""")

Event = dict[str, Any]


@dataclass
class Stage:
    """Some seconds of a launch."""

    playing: int
    """How many were playing as it began."""
    actions_ms: list[float] = field(default_factory=list)
    failures: int = 0
    at_the_door: int = 0
    """How many were waiting as it ended."""

    def within_ms(self, share: float) -> float:
        """The time within which this share of the actions was answered."""
        times = sorted(self.actions_ms)
        return times[min(int(share * len(times)), len(times) - 1)] if times else float("inf")

    @property
    def was_quick(self) -> bool:
        return not self.failures and self.within_ms(QUICK_SHARE) <= QUICK_MS

    def __str__(self) -> str:
        line = (
            f"{self.playing:6,} playing: half of {len(self.actions_ms):,} actions within"
            f" {self.within_ms(0.5):.0f} ms, {QUICK_SHARE:.0%} within {self.within_ms(QUICK_SHARE):.0f} ms"
        )
        troubles = {"failed": self.failures, "at the door": self.at_the_door}
        return line + "".join(f", {count:,} {what}" for what, count in troubles.items() if count)


def most_at_once(stages: Iterable[Stage]) -> int:
    return max((stage.playing for stage in stages if stage.was_quick), default=0)


def ended_by_stalls(stages: Sequence[Stage]) -> bool:
    """Too large a crowd slows the typical action too. A stall of the disk or the machine slows only a few."""
    first, last = stages[0], stages[-1]
    if last.was_quick or last.failures or last.at_the_door:
        return False
    # A server that was slow from the first crowd on has not merely stalled.
    return last.within_ms(0.5) < min(2 * first.within_ms(0.5), QUICK_MS / 10)


class Crowd:
    def __init__(self, port: int, secret: str) -> None:
        self.playing = self.at_the_door = 0
        self._port, self._cohort = port, Cohort(STUDY, secret, 0)
        self._stage = Stage(0)
        self._people: list[asyncio.Task[None]] = []
        self._page_files: list[str] = []

    @classmethod
    @asynccontextmanager
    async def gathering(cls, port: int, secret: str) -> AsyncIterator["Crowd"]:
        crowd = cls(port, secret)
        try:
            await crowd._list_page_files()
            yield crowd
        finally:
            for person in crowd._people:
                person.cancel()
            await asyncio.gather(*crowd._people, return_exceptions=True)

    async def stage(self, seconds: float, size: int) -> Stage:
        """Newcomers arrive at random moments, until `size` have come in all."""
        self._stage = Stage(self.playing)
        for number in range(len(self._people), size):
            self._people.append(asyncio.create_task(self._take_part(Random(number), seconds)))
        await asyncio.sleep(seconds)
        ended, self._stage = self._stage, Stage(self.playing)
        ended.at_the_door = self.at_the_door
        return ended

    async def grow(self, first: int, most: int, seconds: float) -> AsyncIterator[Stage]:
        """Ever larger stages. One slow stage may be chance, so it takes two in a row to end them."""
        size = min(first, most)
        await self.stage(max(seconds, size / _FIRST_ARRIVALS_A_SECOND), size)
        slow = 0
        while slow < 2:
            was_last, size = size == most, min(most, round(size * _GROWTH) + 1)
            yield (stage := await self.stage(seconds, size))
            kept_up = stage.was_quick and stage.at_the_door <= stage.playing / 10
            slow = 2 if was_last else 0 if kept_up else slow + 1

    async def _list_page_files(self) -> None:
        """Those that a run's page names, and those that they name in turn."""
        with closing(_Connection(self._port)) as connection:
            found = [(await connection.ask(self._cohort.link())).headers["location"]]
            for path in found:
                text = (await connection.ask(path, encoding="identity")).body.decode(errors="replace")
                named = dict.fromkeys(urljoin(path, name) for name in _NAMED_FILE.findall(text))
                found += [name for name in named if name not in found]
        self._page_files = found[1:]

    async def _take_part(self, rng: Random, within_seconds: float) -> None:
        await asyncio.sleep(rng.uniform(0, within_seconds))
        with closing(_Connection(self._port)) as connection:
            try:
                page = await self._enter(connection)
                for path in (page, *self._page_files):
                    await connection.ask(path)
                self.playing += 1
                try:
                    await self._play(connection, page, rng)
                finally:
                    self.playing -= 1
            except (OSError, EOFError, ValueError, KeyError):
                self._stage.failures += 1

    async def _enter(self, connection: "_Connection") -> str:
        link = self._cohort.link()
        if "refresh" in (reply := await connection.ask(link)).headers:
            self.at_the_door += 1
            try:
                while "refresh" in reply.headers:
                    seconds, _, address = reply.headers["refresh"].partition("; url=")
                    await asyncio.sleep(int(seconds))
                    reply = await connection.ask(urljoin(link, address))
            finally:
                self.at_the_door -= 1
        return reply.headers["location"]

    async def _play(self, connection: "_Connection", page: str, rng: Random) -> None:
        state = from_json((await connection.ask(f"{page}/state")).body)
        view, seq, due = state["view"], state["next_seq"], monotonic()
        for action in _actions(view, rng):
            common = {"step": view["step"], "client_ms": round(1000 * due)}
            events = [event | common | {"seq": number} for number, event in enumerate(action, seq)]
            body, sent = to_json({"tab": "crowd", "screen": view["screen"], "events": events}), monotonic()
            reply = await connection.ask(f"{page}/events", body)
            self._stage.actions_ms.append(1000 * (monotonic() - sent))
            if reply.status != 200:
                raise ValueError(reply.body)
            view.update(from_json(reply.body)["view"])
            seq, due = seq + len(events), max(due + rng.uniform(*SECONDS_BETWEEN_ACTIONS), monotonic())
            await asyncio.sleep(due - monotonic())


def _actions(view: dict[str, Any], rng: Random) -> Iterator[list[Event]]:
    """Each request's events, until the last survey. The caller keeps `view` up to date."""
    window = {"width": 1440, "height": 900}
    yield [{"kind": "open", **window}]
    while (kind := view["kind"]) not in ("survey", "ending"):
        setup = view["setup"]
        if kind == "stroop":
            answers = [
                {"kind": "stroop", "item": number, "response": item["ink"], "rt_ms": 700}
                for number, item in enumerate(setup["items"], start=1)
            ]
            yield [{"kind": "start"}]
            for first in range(0, len(answers), _STROOP_ANSWERS_A_REQUEST):
                yield answers[first : first + _STROOP_ANSWERS_A_REQUEST]
        elif kind == "planning":
            yield [_on_the_board(view["data"], len(setup["board"]["nodes"]), rng)]
        elif kind == "quiz":
            yield [{"kind": "answer", "answers": setup["hints"]["key"]}]
        elif kind == "instructions":
            yield [{"kind": "next"}]
        else:
            yield [{"kind": kind, **(window if kind == "device" else {"agreed": True})}]


def _on_the_board(data: dict[str, Any], nodes: int, rng: Random) -> Event:
    if data["phase"] != "playing":
        return {"kind": "start" if data["phase"] == "ready" else "next", "skip_wait": True}
    hidden = [node for node in range(1, nodes) if node not in data["clicks"]]
    if hidden and not data["path"] and rng.random() < 0.85:
        return {"kind": "click", "node": rng.choice(hidden)}
    return {"kind": "move", "node": rng.choice(data["moves"])}


@dataclass
class _Reply:
    status: int
    headers: dict[str, str]
    body: bytes


class _Connection:
    """One browser's. A full HTTP client would use more of the processor than the server does."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def ask(self, path: str, body: bytes = b"", encoding: str = "gzip") -> _Reply:
        head = (
            f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\n"
            f"Accept: {'*/*' if body else 'text/html'}\r\nAccept-Encoding: {encoding}\r\n"
        )
        if body:
            head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        async with asyncio.timeout(_PATIENCE_SECONDS):
            self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
            reader, writer = self._streams
            writer.write(f"{head}\r\n".encode() + body)
            head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
            headers = {name.lower(): value for name, value in _HEADER.findall(head)}
            return _Reply(int(head[9:12]), headers, await reader.readexactly(int(headers["content-length"])))

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
