"""The browser's side of the protocol: numbering events, sending them, and keeping the latest view."""

import json
import secrets
from typing import Any

from app.simulation.pace import Pace
from app.simulation.transport import Reply, Transport
from app.studies.limits import MAX_EVENTS_PER_REQUEST

_LONGEST_HELD_MS = 30_000


class Refused(Exception):
    """The server answered, and said no."""

    def __init__(self, reply: Reply) -> None:
        try:
            cause = json.loads(reply.body)["error"]["message"]
        except (ValueError, KeyError, TypeError):
            cause = f"status {reply.status}"
        super().__init__(cause)
        self.status = reply.status


class Tab:
    """A simulated browser tab, which sends a run's events and keeps its latest view."""

    def __init__(self, transport: Transport, link: str, pace: Pace) -> None:
        """Follow the entry `link`, a path with its query, and load the run's state."""
        self.pace = pace
        self.view: dict[str, Any] = {}
        """With the `html` and `setup` of the current screen, even when a reply leaves them out."""
        self.stored: list[dict[str, Any]] = []
        """The events that the server has acknowledged."""
        self._transport = transport
        self._name = secrets.token_hex(4)
        self._loaded_ms = pace.now_ms()
        self._unsent: list[dict[str, Any]] = []
        entry = transport(link, None)
        if "/run/" not in entry.location:
            raise Refused(entry)
        self.token = entry.location.rpartition("/")[2]
        self._next_seq: int = self._request("state", None)["next_seq"]

    @property
    def setup(self) -> Any:
        return self.view["setup"]

    @property
    def data(self) -> Any:
        return self.view["data"]

    def add(self, kind: str, **fields: Any) -> None:
        """An event whose reply can wait."""
        client_ms = self.pace.now_ms() - self._loaded_ms
        event = {"seq": self._next_seq, "kind": kind, "step": self.view["step"], "client_ms": client_ms}
        self._unsent.append(event | fields)
        self._next_seq += 1
        held_ms = client_ms - self._unsent[0]["client_ms"]
        if len(self._unsent) == MAX_EVENTS_PER_REQUEST or held_ms > _LONGEST_HELD_MS:
            self.flush()

    def send(self, kind: str, **fields: Any) -> None:
        self.add(kind, **fields)
        self.flush()

    def send_after(self, wait_ms: float, kind: str) -> None:
        """An event that the server refuses until a wait is over."""
        self.pace.pass_ms(wait_ms)
        self.send(kind, **({"skip_wait": True} if self.pace.skips_waits else {}))

    def flush(self) -> None:
        if self._unsent:
            batch = {"tab": self._name, "screen": self.view["screen"], "events": self._unsent}
            self._request("events", json.dumps(batch).encode())
            self.stored += self._unsent
            self._unsent = []

    def _request(self, address: str, body: bytes | None) -> Any:
        reply = self._transport(f"/run/{self.token}/{address}", body)
        if reply.status != 200:
            raise Refused(reply)
        answer = json.loads(reply.body)
        self.view |= answer["view"]
        return answer
