"""A model server on loopback, which follows a script and records what it is asked."""

import json
import secrets
import select
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from stage import wire
from stage.loopback import Loopback, QuietHandler
from stage.script import Answer, Call, Cut, Frames, Gate, Refusal, Reply

FORMATS = {"/v1/chat/completions": wire.openai, "/v1/messages": wire.anthropic}


@dataclass(frozen=True)
class Request:
    """Its properties read the same in either format."""

    headers: dict[str, str]
    body: dict[str, Any]

    @property
    def text(self) -> str:
        return json.dumps(self.body)

    @property
    def system(self) -> str:
        return self.body.get("system") or "".join(self.texts("system"))

    @property
    def lines(self) -> list[dict[str, Any]]:
        """Others' messages, each under its label."""
        return [json.loads(line) for text in self.texts("user") for line in text.split("\n")]

    @property
    def tools(self) -> set[str]:
        return {tool.get("function", tool)["name"] for tool in self.body.get("tools", [])}

    @property
    def results(self) -> list[Any]:
        """What the turn's tool calls have returned so far."""
        blocks = [block for block in self._blocks("user") if block["type"] == "tool_result"]
        texts = self.texts("tool") + [block["content"] for block in blocks]
        return [json.loads(text) for text in texts]

    def texts(self, role: str) -> list[str]:
        return [block["text"] for block in self._blocks(role) if block["type"] == "text"]

    def _blocks(self, role: str) -> list[dict[str, Any]]:
        blocks = []
        for message in self.body["messages"]:
            content = message.get("content") if message["role"] == role else None
            is_text = isinstance(content, str)
            blocks += [{"type": "text", "text": content}] if is_text else content or []
        return blocks


Step = Reply | Callable[[Request], Reply]


class ScriptedModel(Loopback):
    """Answers in the format of the path that is called. `api` is the one to register it with."""

    def __init__(self, api: str = "openai") -> None:
        self.api = api
        self.key = f"sk-{secrets.token_hex(12)}"
        self.requests: list[Request] = []
        self.otherwise: Step = "Done."
        self._steps: deque[Step] = deque()
        self._lock = threading.Lock()
        super().__init__(Handler)
        self.url = f"http://{self.host}/v1"

    def script(self, *steps: Step) -> None:
        """Adds one step for each coming request. When they run out, `otherwise` is used."""
        self._steps.extend(steps)

    def reply_to(self, request: Request) -> Reply:
        with self._lock:
            self.requests.append(request)
            step = self._steps.popleft() if self._steps else self.otherwise
        return step(request) if callable(step) else step


class Handler(QuietHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ScriptedModel

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply: Reply = Refusal(404, "there is no such path")
        if self.path in FORMATS:
            reply = self.server.reply_to(Request(headers, body))
        if isinstance(reply, str | Call):
            reply = Answer(reply)
        with suppress(ConnectionError):
            if isinstance(reply, Refusal):
                self._refuse(reply)
            else:
                is_raw = isinstance(reply, Frames)
                self._stream(reply.frames if is_raw else FORMATS[self.path](reply))

    def _refuse(self, refusal: Refusal) -> None:
        body = json.dumps({"error": {"message": refusal.message}}).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        self._begin(refusal.status, headers | refusal.headers)
        self.wfile.write(body)

    def _stream(self, frames: Iterable[wire.Frame]) -> None:
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for frame in frames:
            if isinstance(frame, Gate):
                self._wait_at(frame)
            elif not isinstance(frame, Cut):
                self._send_chunk(wire.encode(frame))
            elif frame.cleanly:
                break
            else:
                return
        self._send_chunk(b"")

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _send_chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def _wait_at(self, gate: Gate) -> None:
        gate.reached.set()
        while not gate.opened.wait(0.01):
            # The caller has nothing more to send, so a readable socket is a closed one.
            if select.select([self.connection], [], [], 0)[0]:
                gate.abandoned.set()
                raise ConnectionAbortedError
