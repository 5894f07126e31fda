"""A careful client: it picks any node for each attempt, and retries under one idempotency key."""

import json
import random
import secrets
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import httpx

from faults.history import History, Mark, Reading, Write
from stage.binary import PATIENCE
from stage.member import HTTP, Member
from stage.thread import Entry

# Shorter than a pause, so that some requests land after their sender has gone to another node.
# It doubles with each timeout, so a slow machine is still answered.
FIRST_WAIT_SECONDS = 1
QUIET_STREAM_SECONDS = 3
RETRY_SECONDS = 0.2
GIVE_UP_SECONDS = 120
# The share of acknowledged appends that are sent again, as if the answer had been lost.
REPEATED = 0.1


@dataclass(frozen=True)
class Outcome:
    status: int
    body: Any
    # An earlier attempt may have landed.
    was_retried: bool

    @property
    def is_success(self) -> bool:
        return self.status < 300


@dataclass(frozen=True)
class Client:
    member: Member
    history: History
    dice: random.Random

    def holding(self, token: str, principal_id: str | None = None) -> "Client":
        member = replace(self.member, token=token, id=principal_id or self.member.id)
        return replace(self, member=member, dice=random.Random(self.dice.random()))

    def send(
        self,
        method: str,
        path: str,
        body: Any = None,
        refusals: Collection[int] = (),
        key: str = "",
    ) -> Outcome:
        """Tries until a node answers. A refusal that is not among `refusals` is an error."""
        headers = self.member.headers | {"Idempotency-Key": key or secrets.token_hex(12)}
        deadline, was_retried = time.monotonic() + GIVE_UP_SECONDS, False
        wait = FIRST_WAIT_SECONDS
        while time.monotonic() < deadline:
            try:
                response = HTTP.request(
                    method, self._url(path), headers=headers, json=body, timeout=wait
                )
            except httpx.TransportError as error:
                is_late = isinstance(error, httpx.TimeoutException)
                self.history.retries["timed out" if is_late else "lost their node"] += 1
                wait = min(2 * wait, PATIENCE) if is_late else wait
            else:
                if response.is_success or response.status_code in refusals:
                    answer = response.json() if response.content else None
                    return Outcome(response.status_code, answer, was_retried)
                assert response.status_code == 503, f"{method} {path}: {response.text}"
                self.history.retries["were answered 503"] += 1
            was_retried = True
            time.sleep(RETRY_SECONDS)
        raise AssertionError(f"no node answered {method} {path} in {GIVE_UP_SECONDS} s")

    def post(self, path: str, /, **body: Any) -> Any:
        return self.send("POST", path, body).body

    def write(
        self, path: str, body: Any, marks: list[Mark], refusals: Collection[int] = (), key: str = ""
    ) -> Outcome:
        """Posts something that stores an entry for each mark, and notes what came of it."""
        writes = [Write(mark, self.member.id) for mark in marks]
        self.history.writes.extend(writes)
        outcome = self.send("POST", path, body, refusals, key)
        for write in writes:
            write.acknowledged = outcome.is_success
            write.refused = not outcome.is_success and not outcome.was_retried
        if outcome.is_success and "items" in outcome.body:
            for write, entry in zip(writes, outcome.body["items"], strict=True):
                write.entry = entry
        return outcome

    def say(
        self, thread_id: str, *texts: str, kind: str = "chat", refusals: Collection[int] = ()
    ) -> bool:
        path, key = f"threads/{thread_id}/entries", secrets.token_hex(12)
        batch = [{"type": kind, "text": unique(text)} for text in texts]
        marks = [(kind, payload["text"]) for payload in batch]
        outcome = self.write(path, batch, marks, refusals, key)
        if outcome.is_success and self.dice.random() < REPEATED:
            self.send("POST", path, batch, refusals, key)
        return outcome.is_success

    def follow(self, reading: Reading, done: threading.Event, offset: str = "-1") -> None:
        """Reads a stream, resuming on any node, until it is refused or `done`."""
        path = f"threads/{reading.thread_id}/stream" if reading.thread_id else "stream"
        query = {"offset": offset, "live": "sse"}
        while not done.is_set():
            with (
                suppress(httpx.TransportError),
                HTTP.stream(
                    "GET",
                    self._url(path),
                    headers=self.member.headers,
                    params=query,
                    timeout=QUIET_STREAM_SECONDS,
                ) as response,
            ):
                if response.status_code in (401, 403, 404):
                    return
                assert response.status_code in (200, 503), f"GET {path}: {response.read()}"
                unconfirmed: list[Entry] = []
                for line in response.iter_lines():
                    if line.startswith("data: ["):
                        unconfirmed = json.loads(line.removeprefix("data: "))
                    elif line.startswith("data: {"):
                        control = json.loads(line.removeprefix("data: "))
                        reading.entries.extend(unconfirmed)
                        query["offset"], unconfirmed = control["streamNextOffset"], []
                    if done.is_set():
                        return
            time.sleep(RETRY_SECONDS)

    def _url(self, path: str) -> str:
        return self.member.on(self.dice.choice(self.member.node.site.nodes)).url(path)


def unique(text: str) -> str:
    return f"{text} {secrets.token_hex(6)}"
