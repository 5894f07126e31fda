"""A proxy for a server on a release's data, whose stored addresses may now be anyone's ports."""

from contextlib import closing, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

from stage.binary import PATIENCE
from stage.loopback import Loopback, QuietHandler

OF_ONE_CONNECTION = {"connection", "content-length", "transfer-encoding"}


class Switchboard(Loopback):
    """Puts a request through only to a stand-in of the test's own."""

    def __init__(self) -> None:
        # The stand-in for each host that the data names.
        self.lines: dict[str, Loopback] = {}
        # The addresses that were asked for and have none.
        self.unconnected: list[str] = []
        super().__init__(Handler)
        # What goes before the server's command.
        self.prefix = ["env", f"ALL_PROXY=http://{self.host}"]


class Handler(QuietHandler):
    server: Switchboard

    def do_POST(self) -> None:
        address = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not (stand_in := self.server.lines.get(address.netloc)):
            self.server.unconnected.append(self.path)
            self.send_error(502)
            return
        path = self.path.removeprefix(f"http://{address.netloc}")
        with closing(HTTPConnection(*stand_in.server_address, timeout=PATIENCE)) as line:
            line.request(self.command, path, sent, dict(self.headers))
            answer = line.getresponse()
            body = answer.read()
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in OF_ONE_CONNECTION:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    do_GET = do_PUT = do_PATCH = do_DELETE = do_CONNECT = do_POST
