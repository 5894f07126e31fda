"""A thread, seen through the official Durable Streams client."""

from collections.abc import Iterable
from typing import Any, Self

from durable_streams import DurableStream, stream

from server import Member, Server

Said = list[tuple[str, str]]


def chat(text: str) -> dict[str, str]:
    return {"type": "chat", "text": text}


def said(entries: Iterable[Any]) -> Said:
    """Who said what, in a form that compares well."""
    return [(entry["authorId"], entry["payload"]["text"]) for entry in entries]


def by(author: Member, *texts: str) -> Said:
    """What `said` gives if `author` wrote these texts."""
    return [(author.id, text) for text in texts]


def catch_up(url: str, caller: Member, offset: str = "-1") -> list[Any]:
    # The client's read_json() stops after one response, whether or not it is up to date.
    with stream(url, headers=caller.headers, offset=offset, live=False) as response:
        return list(response.iter_json())


class Thread:
    def __init__(self, server: Server, *, private: bool = False) -> None:
        self._server = server
        self.id = server.call(server.ada, "threads", {"title": "Launch", "private": private})["id"]
        self.url = f"{server.workspace_url}/threads/{self.id}/stream"

    def post(self, author: Member, *texts: str) -> None:
        """Writes through the entries route, so that a test of reading rests on no stream append."""
        self._server.call(author, f"threads/{self.id}/entries", [chat(text) for text in texts])

    def connect(self, caller: Member) -> DurableStream:
        return DurableStream.connect(self.url, headers=caller.headers)

    def read(self, caller: Member, offset: str = "-1") -> Said:
        return said(catch_up(self.url, caller, offset))


class Follower:
    """A live reader, which keeps the offset that a program would save."""

    def __init__(self, thread: Thread, caller: Member, live: str, offset: str = "-1", **options):
        self.offset = offset
        self._response = stream(
            thread.url, headers=caller.headers, offset=offset, live=live, **options
        )
        self._events = self._response.iter_events("json")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._response.close()

    def until(self, text: str) -> Said:
        """Waits for the next entries, up to the end of the batch that holds this text."""
        entries = []
        for event in self._events:
            entries += event.data
            self.offset = event.next_offset
            if any(entry["payload"]["text"] == text for entry in event.data):
                return said(entries)
        raise EOFError(f"the stream ended before {text!r}")
