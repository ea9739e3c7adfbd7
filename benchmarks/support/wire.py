"""An HTTP client cheap enough to share two cores with the server that it measures."""

import re
import socket

from app.simulation.transport import NoReply, Reply

_LENGTH = re.compile(rb"\r\nContent-Length: (\d+)", re.IGNORECASE)
_LOCATION = re.compile(rb"\r\nLocation: (\S+)", re.IGNORECASE)


class Wire:
    """One kept-alive connection to a port on loopback, as a bot's `Transport`."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._socket: socket.socket | None = None

    def __call__(self, path: str, body: bytes | None) -> Reply:
        head = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\n"
        if body is not None:
            head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        try:
            self._socket = self._socket or socket.create_connection(("127.0.0.1", self._port), timeout=12)
            self._socket.sendall(f"{head}\r\n".encode() + (body or b""))
            return _read_reply(self._socket)
        except OSError as error:
            self.close()
            raise NoReply(str(error)) from error

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None


def _read_reply(connection: socket.socket) -> Reply:
    received = b""
    while b"\r\n\r\n" not in received:
        received += _more(connection)
    head, _, body = received.partition(b"\r\n\r\n")
    length, location = _LENGTH.search(head), _LOCATION.search(head)
    while length and len(body) < int(length[1]):
        body += _more(connection)
    return Reply(int(head[9:12]), body, location[1].decode() if location else "")


def _more(connection: socket.socket) -> bytes:
    if not (received := connection.recv(65536)):
        raise ConnectionResetError("the server closed the connection")
    return received
