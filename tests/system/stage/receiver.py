"""A web server on loopback, which records what is sent to it."""

import json
import queue
from collections import deque
from dataclasses import dataclass
from typing import Any

from stage.binary import PATIENCE
from stage.loopback import Loopback, QuietHandler
from stage.script import Gate, Refusal


@dataclass(frozen=True)
class Post:
    path: str
    headers: dict[str, str]
    body: bytes
    method: str

    @property
    def text(self) -> str:
        return self.body.decode()

    @property
    def json(self) -> Any:
        return json.loads(self.text)


class Receiver(Loopback):
    """Answers 200, once the refusals in its script have run out."""

    def __init__(self) -> None:
        self.posts: queue.Queue[Post] = queue.Queue()
        self.refusals: deque[Refusal] = deque()
        self.gates: deque[Gate] = deque()
        super().__init__(Handler)
        self.url = f"http://{self.host}"

    def script(self, *refusals: Refusal) -> None:
        self.refusals.extend(refusals)

    def hold(self) -> Gate:
        """Keeps back the answer to the next post, until the gate is opened."""
        self.gates.append(gate := Gate())
        return gate

    def take(self) -> Post:
        """Waits for the oldest post that has not been taken."""
        return self.posts.get(timeout=PATIENCE)


class Handler(QuietHandler):
    server: Receiver

    def do_POST(self) -> None:
        receiver = self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = receiver.refusals.popleft() if receiver.refusals else Refusal(200, "ok")
        gate = receiver.gates.popleft() if receiver.gates else None
        receiver.posts.put(Post(self.path, headers, sent, self.command))
        if gate:
            gate.opened.wait(PATIENCE)
        body = reply.message.encode()
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST
