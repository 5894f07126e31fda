"""HTTP on plain sockets, timed by the kernel so that Python's own speed is not in a figure."""

import socket
import struct
import time
from contextlib import ExitStack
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
JSON = {"Content-Type": "application/json"}


class StatusError(BenchError):
    """The server answered, but not with a success."""

    def __init__(self, method: str, status: int, detail: str) -> None:
        super().__init__(f"a {method} was answered {status}: {detail}")
        self.detail = detail


@dataclass(frozen=True)
class Endpoint:
    """A URL, and the headers that its requests need."""

    url: str
    headers: dict[str, str]

    def at(self, suffix: str) -> "Endpoint":
        return Endpoint(self.url + suffix, self.headers)

    def with_header(self, name: str, value: str) -> "Endpoint":
        return Endpoint(self.url, {**self.headers, name: value})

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


@dataclass(frozen=True)
class Sent:
    """A request whose answer has yet to be read."""

    connection: socket.socket
    method: str
    sent_ns: int

    def answer(self) -> Answer:
        arrived_ns = arrival(self.connection)
        with response(self.connection, self.method) as answer:
            return Answer(answer.headers, answer.read(), self.sent_ns, arrived_ns)


@dataclass(frozen=True)
class Request:
    method: str
    to: Endpoint
    body: bytes = b""

    def send(self, connection: socket.socket) -> Sent:
        request = self.to.request(self.method, self.body)
        sent = Sent(connection, self.method, time.time_ns())
        connection.sendall(request)
        return sent

    def call(self) -> Answer:
        """Makes the request on a connection of its own."""
        with self.to.connect() as connection:
            return self.send(connection).answer()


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
        raise StatusError(method, answer.status, answer.read().decode(errors="replace"))
    return answer


def exchange(connection: socket.socket, method: str, to: Endpoint, body: bytes = b"") -> Answer:
    return Request(method, to, body).send(connection).answer()


def call(method: str, to: Endpoint, body: bytes = b"") -> Answer:
    return Request(method, to, body).call()


def at_once(requests: list[Request]) -> list[Answer]:
    """Sends them all before it reads any answer."""
    with ExitStack() as opened:
        connections = [opened.enter_context(request.to.connect()) for request in requests]
        sent = list(map(Request.send, requests, connections))
        return [each.answer() for each in sent]
