"""A model server on loopback, which follows a script and records what it is asked."""

import json
import secrets
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from stage import wire
from stage.loopback import Loopback
from stage.request import Json, Request
from stage.responses import responses
from stage.script import Answer, Call, Cut, Frames, Gate, Refusal, Reply
from stage.streaming import StreamingHandler

APIS = ["openai", "openai-responses", "anthropic"]
FORMATS: dict[str, Callable[[Answer], Iterable[wire.Frame]]] = {
    "/v1/chat/completions": wire.openai,
    "/v1/responses": responses,
    "/v1/messages": wire.anthropic,
}
NO_SUCH_PATH = Refusal(404, "there is no such path")

Step = Reply | Callable[[Request], Reply]


class ScriptedModel(Loopback):
    """Answers in the format of the path that is called. `api` is the one to register it with."""

    root = "/v1"
    paths: Collection[str] = tuple(FORMATS)

    def __init__(self, api: str = "openai") -> None:
        self.api = api
        self.key = f"sk-{secrets.token_hex(12)}"
        self.requests: list[Request] = []
        self.otherwise: Step = "Done."
        # What it tells of itself, by path.
        self.pages: dict[str, Json] = {}
        self._steps: deque[Step] = deque()
        self._lock = threading.Lock()
        super().__init__(Handler)
        self.url = f"http://{self.host}{self.root}"

    def script(self, *steps: Step) -> None:
        """Adds one step for each coming request. When they run out, `otherwise` is used."""
        self._steps.extend(steps)

    def reply_to(self, request: Request) -> Reply:
        with self._lock:
            self.requests.append(request)
            step = self._steps.popleft() if self._steps else self.otherwise
        return step(request) if callable(step) else step

    def look_up(self, request: Request) -> Json | Refusal:
        """Serves whatever does not ask the model. That takes no step, and is not recorded."""
        return self.pages.get(request.path, NO_SUCH_PATH)

    def frames(self, request: Request, answer: Answer) -> Iterable[wire.Frame]:
        return FORMATS[request.path](answer)

    def error_body(self, refusal: Refusal) -> object:
        return {"error": {"message": refusal.message} | refusal.details}


class Handler(StreamingHandler):
    server: ScriptedModel

    def do_GET(self) -> None:
        self._respond({})

    def do_POST(self) -> None:
        self._respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _respond(self, body: Json) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(headers, body, self.path.partition("?")[0])
        asks_the_model = self.command == "POST" and request.path in self.server.paths
        reply = self.server.reply_to(request) if asks_the_model else self.server.look_up(request)
        if isinstance(reply, str | Call):
            reply = Answer(reply)
        with suppress(ConnectionError):
            if isinstance(reply, Answer):
                self._stream(self.server.frames(request, reply))
            elif isinstance(reply, Frames):
                self._stream(reply.frames)
            elif isinstance(reply, Refusal):
                error = reply.body or self.server.error_body(reply)
                self._send_json(reply.status, error, reply.headers)
            else:
                self._send_json(200, reply, {})

    def _send_json(self, status: int, value: object, more_headers: dict[str, str]) -> None:
        body = json.dumps(value).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        self._begin(status, headers | more_headers)
        self.wfile.write(body)

    def _stream(self, frames: Iterable[wire.Frame]) -> None:
        frames = list(frames)
        # A gate before the first frame holds the headers back too.
        if frames and isinstance(frames[0], Gate):
            self._wait_at(frames[0])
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
