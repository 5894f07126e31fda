"""A thread, as one member sees it."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import httpx

from stage.binary import PATIENCE
from stage.member import HTTP, Member, accepted

Entry = dict[str, Any]
Event = tuple[str, Any]

DISPATCH = "signal.dispatch."


def kind(entry: Entry) -> str:
    return entry["payload"]["type"]


def is_settlement(entry: Entry) -> bool:
    return kind(entry).startswith(DISPATCH) and kind(entry) != f"{DISPATCH}started"


def handover_pair(child_id: str, run_id: str) -> list[dict[str, Any]]:
    """The batch with which a runner reports that its run has completed."""
    ending = {"childThreadId": child_id, "runId": run_id, "status": "completed"}
    return [{"type": "signal.thread.child_finished"} | ending, {"type": "chat", "handover": ending}]


@dataclass(frozen=True)
class Settlement:
    status: str
    reason: str
    turn_id: str
    bot_id: str

    @classmethod
    def of(cls, entry: Entry) -> "Settlement":
        payload = entry["payload"]
        status = kind(entry).removeprefix(DISPATCH)
        return cls(status, payload["reason"], payload["turnId"], payload["botId"])


@dataclass(frozen=True)
class Thread:
    member: Member
    id: str

    @classmethod
    def create(cls, member: Member, title: str = "Launch", **more: Any) -> "Thread":
        return cls(member, member.post("threads", title=title, **more)["id"])

    @classmethod
    def private(cls, member: Member, *others: Member, title: str = "Board") -> "Thread":
        thread = cls.create(member, title, private=True)
        for other in others:
            member.grant(thread.id, other)
        return thread

    @classmethod
    def direct(cls, member: Member, *other_ids: str) -> "Thread":
        return cls(member, member.post("directs", memberIds=other_ids)["id"])

    @classmethod
    def titled(cls, member: Member, title: str) -> "Thread":
        (found,) = [thread for thread in member.list("threads") if thread["title"] == title]
        return cls(member, found["id"])

    @property
    def path(self) -> str:
        return f"threads/{self.id}"

    def by(self, member: Member) -> "Thread":
        return replace(self, member=member)

    def link_to(self, message: Entry) -> str:
        """Its address in the web app."""
        return f"{self.member.node.url}/w/{self.member.slug}/{self.path}/{message['id']}"

    def say(self, text: str, **more: Any) -> Entry:
        return self.member.post(f"{self.path}/entries", type="chat", text=text, **more)["items"][0]

    def say_together(self, *texts: str) -> list[Entry]:
        """One batch has one time, so it is inside any window however slow the machine is."""
        chats = [{"type": "chat", "text": text} for text in texts]
        return accepted(self.member.send("POST", f"{self.path}/entries", chats))["items"]

    def attach(self, name: str, content: bytes, **headers: str) -> httpx.Response:
        url, headers = self.member.url(f"{self.path}/attachments"), self.member.headers | headers
        return HTTP.post(url, params={"name": name}, headers=headers, content=content)

    def upload(self, name: str, content: bytes) -> str:
        """The id of a file that is yet to be posted."""
        return accepted(self.attach(name, content))["id"]

    def post_file(self, name: str, content: bytes) -> str:
        """Posts a message with one file, and gives the file's id."""
        file = self.upload(name, content)
        self.say("Attached.", attachments=[file])
        return file

    def ask(self, text: str, **more: Any) -> Settlement:
        """Says something that starts a turn, and waits for the turn's end."""
        return self.settlement(self.say(text, **more))

    def entries(self, prefix: str = "") -> list[Entry]:
        """The entries whose kind begins with `prefix`, among the first thousand."""
        entries = self.member.list(f"{self.path}/entries", limit=1000)
        return [entry for entry in entries if kind(entry).startswith(prefix)]

    def messages(self) -> list[dict[str, Any]]:
        """As they now stand."""
        return self.member.list(f"{self.path}/messages", limit=1000)

    def beside(self, message: Entry, **more: Any) -> "Thread":
        """The message's side thread."""
        return replace(
            self, id=self.member.post("threads", rootEntryId=message["id"], **more)["id"]
        )

    def mark(self, **change: Any) -> dict[str, Any]:
        """Changes the member's mark, or only gives it."""
        path = f"{self.path}/mark"
        return self.member.patch(path, **change) if change else self.member.get(path)

    def said(self) -> list[str]:
        return [chat["payload"]["text"] for chat in self.entries("chat")]

    def said_by(self, author_id: str) -> list[str]:
        chats = self.entries("chat")
        return [chat["payload"]["text"] for chat in chats if chat["authorId"] == author_id]

    def settlements(self) -> list[Settlement]:
        return [Settlement.of(entry) for entry in self.entries() if is_settlement(entry)]

    def turns(self) -> list[dict[str, Any]]:
        """Those that are not yet settled."""
        return self.member.list(f"{self.path}/turns")

    def settlement(self, asking: Entry) -> Settlement:
        """Waits for the first end of a turn that this entry started."""

        def settles(entry: Entry) -> bool:
            return is_settlement(entry) and entry["payload"]["entryId"] == asking["id"]

        return Settlement.of(self.wait_for(settles))

    def wait_for(self, is_wanted: Callable[[Entry], bool]) -> Entry:
        """Gives the first entry that fits, whether it is stored already or still to come."""
        with self.follow() as events:
            for name, data in events:
                for entry in data if name == "data" else []:
                    if is_wanted(entry):
                        return entry
        raise AssertionError(f"no such entry came, only {json.dumps(self.entries(), indent=1)}")

    def follow(self, **query: str) -> AbstractContextManager[Iterator[Event]]:
        return follow(self.member, f"{self.path}/stream", **query)


@contextmanager
def follow(member: Member, path: str, **query: str) -> Iterator[Iterator[Event]]:
    """A stream's server-sent events from its start, as names and data, until patience ends."""
    query = {"offset": "-1", "live": "sse"} | query
    with HTTP.stream("GET", member.url(path), headers=member.headers, params=query) as response:
        assert response.is_success, response.read()
        yield parse_events(response.iter_lines())


def parse_events(lines: Iterator[str]) -> Iterator[Event]:
    deadline, name = time.monotonic() + PATIENCE, ""
    for line in lines:
        field, _, value = line.partition(": ")
        if field == "event":
            name = value
        elif field == "data":
            yield name, json.loads(value)
        elif time.monotonic() > deadline:
            return
