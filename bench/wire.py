"""HTTP on plain sockets, timed by the kernel so that Python's own speed is not in a figure."""

import socket
import struct
import time
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPException, HTTPResponse
from urllib.parse import urlsplit

from settings import BenchError

# Linux's number for the option, which Python does not name.
SO_TIMESTAMPNS = 35
TIMESPEC = struct.Struct("ll")
TIMESPEC_SPACE = socket.CMSG_SPACE(TIMESPEC.size)
PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Endpoint:
    """A URL, and the headers that its requests need."""

    url: str
    headers: dict[str, str]

    def at(self, suffix: str) -> "Endpoint":
        return Endpoint(self.url + suffix, self.headers)

    def request(self, method: str, body: bytes = b"") -> bytes:
        url = urlsplit(self.url)
        target = f"{url.path}?{url.query}" if url.query else url.path
        headers = {"Host": url.netloc, "Content-Length": str(len(body)), **self.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"{method} {target} HTTP/1.1\r\n{lines}\r\n".encode() + body

    def connect(self) -> socket.socket:
        url = urlsplit(self.url)
        connection = socket.create_connection((url.hostname, url.port or 80), PATIENCE_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stamp_arrivals(connection)
        return connection


@dataclass(frozen=True)
class Answer:
    headers: Message
    body: bytes
    sent_ns: int
    arrived_ns: int

    @property
    def milliseconds(self) -> float:
        """To the first byte. Byline builds a JSON answer whole before it sends any."""
        return (self.arrived_ns - self.sent_ns) / 1e6


def stamp_arrivals(connection: socket.socket) -> None:
    connection.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)


def receive(connection: socket.socket, size: int, flags: int = 0) -> tuple[bytes, int]:
    """Gives bytes, and when the last of them reached the socket, on `time.time_ns`'s clock."""
    data, ancillary, _, _ = connection.recvmsg(size, TIMESPEC_SPACE, flags)
    # The kernel starts stamping a moment after the first socket asks it to.
    if not ancillary:
        return data, time.time_ns()
    seconds, nanoseconds = TIMESPEC.unpack(ancillary[0][2])
    return data, seconds * 10**9 + nanoseconds


def arrival(connection: socket.socket) -> int:
    """Waits for the next byte, leaves it unread, and says when it came."""
    return receive(connection, 1, socket.MSG_PEEK)[1]


def response(connection: socket.socket, method: str) -> HTTPResponse:
    """Reads as far as the body, and fails unless the status is a success."""
    answer = HTTPResponse(connection, method=method)
    try:
        answer.begin()
    except HTTPException as error:
        raise BenchError(f"a {method} got no HTTP answer: {error!r}") from error
    if answer.status >= 300:
        detail = answer.read().decode(errors="replace")
        raise BenchError(f"a {method} was answered {answer.status}: {detail}")
    return answer


def exchange(connection: socket.socket, method: str, to: Endpoint, body: bytes = b"") -> Answer:
    request = to.request(method, body)
    sent_ns = time.time_ns()
    connection.sendall(request)
    arrived_ns = arrival(connection)
    with response(connection, method) as answer:
        return Answer(answer.headers, answer.read(), sent_ns, arrived_ns)


def call(method: str, to: Endpoint, body: bytes = b"") -> Answer:
    """Makes one request on a connection of its own."""
    with to.connect() as connection:
        return exchange(connection, method, to, body)
