"""HTTP on bare sockets, for requests that a well-behaved client would not make."""

import select
import socket
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from stage.member import Member

# Longer than the server waits for anything.
PATIENCE = 90


def connect(member: Member) -> socket.socket:
    url = urlsplit(member.node.url)
    return socket.create_connection((url.hostname, url.port), PATIENCE)


def head(member: Member, method: str, path: str, length: int | None = 0) -> bytes:
    """With no length, the body is to come in chunks."""
    headers = member.headers | {
        "Host": urlsplit(member.node.url).netloc,
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    headers |= {"Transfer-Encoding": "chunked"} if length is None else {"Content-Length": length}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    target = member.url(path).removeprefix(member.node.url)
    return f"{method} {target} HTTP/1.1\r\n{lines}\r\n".encode()


def has_answer(connection: socket.socket) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


def send(connection: socket.socket, pieces: Iterable[bytes]) -> int:
    """Sends until the server answers or hangs up, and counts the bytes."""
    sent = 0
    with suppress(ConnectionError):
        for piece in pieces:
            if has_answer(connection):
                break
            connection.sendall(piece)
            sent += len(piece)
    return sent


def status(connection: socket.socket) -> int | None:
    """None if the server hung up with no answer."""
    with suppress(ConnectionError):
        if line := connection.recv(len("HTTP/1.1 200"), socket.MSG_WAITALL):
            return int(line.split()[1])
    return None


def post(member: Member, path: str, body: bytes) -> int | None:
    with connect(member) as connection:
        send(connection, [head(member, "POST", path, len(body)), body])
        return status(connection)
