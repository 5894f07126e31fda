"""What is done alike to Byline's streams and the peer's."""

import json
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import prose
import wire
from idempotency import keyed
from rounds import median_of
from settings import BenchError
from wire import Endpoint

NEXT_OFFSET = "Stream-Next-Offset"


def fill(stream: Endpoint, entries: int) -> None:
    chats = prose.chats()
    with stream.connect() as connection:
        for start in range(0, entries, len(chats)):
            batch = prose.batch(chats[: entries - start])
            wire.exchange(connection, "POST", keyed(stream), batch)


def append_milliseconds(to: Endpoint, times: int) -> float:
    """The median of some synced appends, made one after another."""
    chats = iter(prose.chats())
    with to.connect() as connection:
        return median_of(
            times, lambda: wire.exchange(connection, "POST", keyed(to), next(chats)).milliseconds
        )


def end_of(stream: Endpoint) -> str:
    return wire.call("HEAD", stream).headers[NEXT_OFFSET]


def await_payload(stream: Endpoint, offset: str, *kinds: str) -> tuple[dict[str, Any], int]:
    """Long-polls for the first entry of one of these kinds. Gives its payload, and when it came."""
    deadline = time.monotonic() + wire.PATIENCE_SECONDS
    with stream.connect() as connection:
        while time.monotonic() < deadline:
            answer = wire.exchange(connection, "GET", stream.at(f"?offset={offset}&live=long-poll"))
            offset = answer.headers[NEXT_OFFSET]
            for entry in json.loads(answer.body or "[]"):
                if entry["payload"]["type"] in kinds:
                    return entry["payload"], answer.arrived_ns
    raise BenchError(f"no {kinds[0]} came within {wire.PATIENCE_SECONDS} s")


def await_answer(stream: Endpoint, offset: str) -> dict[str, Any]:
    """Waits for a turn's end, which must be an answer, and gives its payload."""
    ends = [f"signal.dispatch.{how}" for how in ("completed", "skipped", "failed", "stopped")]
    settled, _ = await_payload(stream, offset, *ends)
    if settled["type"] != "signal.dispatch.completed":
        raise BenchError(f"a turn did not complete: {settled}")
    return settled


def live(stream: Endpoint) -> Endpoint:
    """The stream from its end on, as SSE."""
    return stream.at("?offset=now&live=sse")


@contextmanager
def readers(live_streams: list[Endpoint]) -> Iterator[list[socket.socket]]:
    """Opens a reader of each, which has had its first control event."""
    with ExitStack() as opened:
        connections = []
        for stream in live_streams:
            connection = opened.enter_context(stream.connect())
            connection.sendall(stream.request("GET"))
            await_control(connection)
            connections.append(connection)
        yield connections


def await_control(connection: socket.socket) -> int:
    """Reads an SSE answer as far as its first control event, and says when that came."""
    received = b""
    while True:
        data, arrived_ns = wire.receive(connection, 4096)
        received += data
        if not data or not received.startswith(b"HTTP/1.1 200"):
            raise BenchError(f"an SSE reader was turned away: {received.decode(errors='replace')}")
        if b"streamNextOffset" in received:
            return arrived_ns
