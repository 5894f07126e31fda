"""A stand-in for an OpenAI-style model server, which notes when each request arrives."""

import json
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import wire
from settings import BenchError, Settings
from workspace import Workspace

ESTABLISHED, CLOSE_WAIT = "01", "08"


def _frame(delta: dict[str, object], finish: str | None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


OPENING = _frame({"role": "assistant", "content": "Noted"}, None)
ENDING = _frame({"content": "."}, "stop") + b"data: [DONE]\n\n"


def calling(tool: str, arguments: list[dict[str, object]]) -> bytes:
    """A whole answer, which calls one tool with each of these arguments."""
    calls = [
        {"index": n, "id": f"call_{n}", "function": {"name": tool, "arguments": json.dumps(given)}}
        for n, given in enumerate(arguments)
    ]
    return _frame({"tool_calls": calls}, "tool_calls") + b"data: [DONE]\n\n"


class Model(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        wire.stamp_arrivals(self.socket)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.arrivals: queue.Queue[int] = queue.Queue()
        self.may_finish = threading.Event()
        self.may_finish.set()
        self.next_ending = ENDING

    def open_connections(self) -> int:
        """Those that a client has not closed, as the kernel lists them."""
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
        states = [row[3] for row in rows if row[2].endswith(f":{self.server_port:04X}")]
        return sum(state in (ESTABLISHED, CLOSE_WAIT) for state in states)

    def next_arrival(self) -> int:
        try:
            return self.arrivals.get(timeout=wire.PATIENCE_SECONDS)
        except queue.Empty:
            raise BenchError("a mention never reached the model") from None

    def forget_arrivals(self) -> None:
        self.arrivals = queue.Queue()

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Leaves every answer unfinished after its first word."""
        self.may_finish.clear()
        try:
            yield
        finally:
            self.may_finish.set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Model

    def handle_one_request(self) -> None:
        self.close_connection = True
        with suppress(ConnectionError):
            self._arrived_ns = wire.arrival(self.connection)
            super().handle_one_request()

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        ending, self.server.next_ending = self.server.next_ending, ENDING
        self.send_response_only(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(OPENING + ending)))
        self.end_headers()
        self.wfile.write(OPENING)
        self.server.arrivals.put(self._arrived_ns)
        self.server.may_finish.wait()
        self.wfile.write(ending)


@contextmanager
def serving() -> Iterator[Model]:
    with Model() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


@contextmanager
def furnished(workspace: Workspace, settings: Settings) -> Iterator[None]:
    """Gives a workspace the bot and the rules that a team would have, for its workers to check."""
    with serving() as model:
        workspace.add_bot(model.url)
        workspace.add_rules(settings.rules)
        yield
