"""What the stand-ins that stream their answers have in common."""

import select

from stage.loopback import QuietHandler
from stage.script import Gate


class StreamingHandler(QuietHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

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
