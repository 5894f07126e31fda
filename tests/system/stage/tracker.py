"""An issue tracker's MCP server on loopback, which follows a script and records what it is sent."""

import base64
import copy
import json
import secrets
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from stage.loopback import Loopback
from stage.member import Member, from_browser
from stage.oauth import SCOPE, OAuthProvider
from stage.request import Json
from stage.script import Cut, Gate, Refusal
from stage.streaming import StreamingHandler

WITH_INITIALIZE = ["2025-11-25", "2025-06-18", "2025-03-26"]
WITH_DISCOVER = "2026-07-28"
META = "io.modelcontextprotocol/"
RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
JSON, EVENTS = "application/json", "text/event-stream"


def tool(description: str, *fields: str, **more: Any) -> Json:
    properties = {name: {"type": "string"} for name in fields}
    schema = {"type": "object", "properties": properties, "required": list(fields)}
    return {"description": description, "inputSchema": schema} | more


TOOLS = {
    "close_issue": tool("Closes an issue.", "issue"),
    "search_issues": tool("Finds issues.", "query", annotations={"readOnlyHint": True}),
}


@dataclass(frozen=True)
class Heard:
    """One request to its endpoint. `account` is whose token came with it."""

    headers: dict[str, str]
    message: Json
    account: str | None = None

    @property
    def method(self) -> str:
        return self.message.get("method", "")

    @property
    def params(self) -> Json:
        return self.message.get("params") or {}

    @property
    def tool(self) -> str:
        return self.params["name"]

    @property
    def arguments(self) -> Json:
        return self.params.get("arguments", {})


@dataclass(frozen=True)
class Raw:
    """A body with the status 200, whatever is in it."""

    body: bytes
    content_type: str = JSON


class RpcError(Exception):
    def __init__(
        self, code: int, message: str, status: int = 200, data: Json | None = None
    ) -> None:
        self.status = status
        self.body = {"code": code, "message": message} | ({"data": data} if data else {})


# A string is a tool's text, and a dict a whole result. After a gate comes the usual answer.
Reply = str | Json | Gate | Cut | Refusal | Raw | RpcError
Step = Reply | Callable[[Heard], Reply]


class Tracker(Loopback):
    """Takes anyone, unless it has a `secret` or a `provider`.

    `version` is the newest that it speaks. With `WITH_DISCOVER` it speaks no other.
    """

    def __init__(
        self,
        provider: OAuthProvider | None = None,
        version: str = WITH_INITIALIZE[0],
        streams: bool = False,
        keeps_sessions: bool = False,
        page_size: int = 100,
        path: str = "/mcp",
    ) -> None:
        self.provider, self.version, self.path = provider, version, path
        self.streams, self.keeps_sessions, self.page_size = streams, keeps_sessions, page_size
        self.secret: str | None = None
        # The header that has the secret, in place of a bearer token.
        self.header: str | None = None
        # The methods that need no credential.
        self.public: set[str] = set()
        self.tools = copy.deepcopy(TOOLS)
        # What some accounts are shown in place of `tools`.
        self.tools_of: dict[str | None, dict[str, Json]] = {}
        self.otherwise: Step = "Done as asked."
        # Every message, whatever came of it.
        self.heard: list[Heard] = []
        # The calls that it has carried out.
        self.calls: list[Heard] = []
        self.unauthorized: list[Heard] = []
        # Whether each session's client has finished greeting.
        self.sessions: dict[str, bool] = {}
        self._steps: defaultdict[str, deque[Step]] = defaultdict(deque)
        super().__init__(Handler)
        self.url = f"http://{self.host}{path}"
        if provider:
            provider.resources.add(self.url)

    def script(self, *steps: Step, method: str = "tools/call") -> None:
        self._steps[method].extend(steps)

    def hold(self, method: str = "tools/call") -> Gate:
        self.script(gate := Gate(), method=method)
        return gate

    def add_to(self, admin: Member, name: str = "tracker", **more: Any) -> Json:
        given = {"secret": self.secret, "header": self.header}
        return admin.post("connectors", name=name, url=self.url, **given | more)

    def connect(self, member: Member, account: str, name: str = "tracker", **more: Any) -> str:
        """Connects the member to an account, and gives the page that this ends at."""
        page = member.post(f"connectors/{name}/connection", **more)["url"]
        back = self.provider.visit(page, account)
        # The address is under the public one, which need not lead anywhere.
        callback = member.url(back[back.index("connectors/") :])
        return from_browser("GET", callback, **member.headers).headers["location"]

    def admit(self, headers: dict[str, str], message: Json) -> Heard | Refusal:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token if scheme.lower() == "bearer" else ""
        account = self.provider and self.provider.account_of(token, self.url)
        heard = Heard(headers, message, account)
        if message:
            self.heard.append(heard)
        if self.provider:
            is_known = account is not None
        else:
            given = headers.get(self.header.lower()) if self.header else token
            is_known = self.secret in (None, given)
        if is_known or heard.method in self.public:
            return heard
        if message:
            self.unauthorized.append(heard)
        challenge = 'Bearer error="invalid_token"'
        if self.provider:
            metadata = f"http://{self.host}{RESOURCE_METADATA}{self.path}"
            challenge += f', scope="{SCOPE}", resource_metadata="{metadata}"'
        return Refusal(401, "Invalid token", {"WWW-Authenticate": challenge})

    def check(self, heard: Heard) -> None:
        """Refuses what the official servers' transports do."""
        headers = heard.headers
        if not all(kind in headers.get("accept", "") for kind in (JSON, EVENTS)):
            raise RpcError(-32000, f"Client must accept both {JSON} and {EVENTS}", 406)
        if not headers.get("content-type", "").startswith(JSON):
            raise RpcError(-32000, f"Content-Type must be {JSON}", 415)
        if heard.message.get("jsonrpc") != "2.0":
            raise RpcError(-32700, "Invalid JSON-RPC message", 400)
        if self.version == WITH_DISCOVER:
            self._check_envelope(heard)
        elif heard.method != "initialize":
            self._check_session(heard)

    def _check_session(self, heard: Heard) -> None:
        session = heard.headers.get("mcp-session-id")
        if self.keeps_sessions:
            if session is None:
                raise RpcError(-32000, "Mcp-Session-Id header is required", 400)
            if session not in self.sessions:
                raise RpcError(-32001, "Session not found", 404)
            self.sessions[session] |= heard.method == "notifications/initialized"
            if not self.sessions[session]:
                raise RpcError(-32602, "Received request before initialization was complete")
        if heard.headers.get("mcp-protocol-version", self.version) != self.version:
            raise RpcError(-32000, "Unsupported protocol version", 400)

    def _check_envelope(self, heard: Heard) -> None:
        headers, meta = heard.headers, heard.params.get("_meta", {})
        asked = meta.get(f"{META}protocolVersion", heard.params.get("protocolVersion"))
        if heard.method == "initialize" or asked != self.version:
            versions = {"requested": asked, "supported": [self.version]}
            raise RpcError(-32022, "Unsupported protocol version", 400, versions)
        if f"{META}clientCapabilities" not in meta:
            raise RpcError(-32602, "_meta lacks the client's capabilities", 400)
        mirrored = {"mcp-protocol-version": asked, "mcp-method": heard.method}
        if heard.method == "tools/call":
            mirrored["mcp-name"] = heard.tool
            fields = self.tools.get(heard.tool, {}).get("inputSchema", {}).get("properties", {})
            for name, value in heard.arguments.items():
                if header := fields.get(name, {}).get("x-mcp-header"):
                    mirrored[f"mcp-param-{header.lower()}"] = value
        for name, value in mirrored.items():
            if decoded(headers.get(name, "")) != value:
                raise RpcError(-32020, f"{name} does not match the body", 400)

    def reply_to(self, heard: Heard) -> Reply:
        if heard.method == "tools/call":
            if fault := self._fault_of_call(heard):
                return {"content": [{"type": "text", "text": fault}], "isError": True}
            self.calls.append(heard)
        steps = self._steps[heard.method]
        step = steps.popleft() if steps else self.usual
        return step(heard) if callable(step) else step

    def _fault_of_call(self, heard: Heard) -> str | None:
        offered = self.tools_of.get(heard.account, self.tools).get(heard.tool)
        if offered is None:
            raise RpcError(-32602, f"Unknown tool: {heard.tool}")
        missing = set(offered["inputSchema"].get("required", [])) - heard.arguments.keys()
        return f"Invalid arguments: {min(missing)} is required" if missing else None

    def usual(self, heard: Heard) -> Reply:
        about = {"capabilities": {"tools": {}}}
        match heard.method:
            case "initialize":
                name = {"name": "tracker", "version": "1"}
                return about | {"protocolVersion": self.version, "serverInfo": name}
            case "server/discover" if self.version == WITH_DISCOVER:
                return about | {"supportedVersions": [self.version]}
            case "tools/list":
                return self._page(heard)
            case "tools/call":
                return self.otherwise(heard) if callable(self.otherwise) else self.otherwise
        raise RpcError(-32601, "Method not found", 404 if self.version == WITH_DISCOVER else 200)

    def _page(self, heard: Heard) -> Json:
        tools = self.tools_of.get(heard.account, self.tools)
        listed = [{"name": name} | fields for name, fields in tools.items()]
        start = int(heard.params.get("cursor", 0))
        end = start + self.page_size
        more = {"nextCursor": str(end)} if end < len(listed) else {}
        return {"tools": listed[start:end]} | more

    def result(self, heard: Heard, reply: str | Json) -> Json:
        if isinstance(reply, str):
            reply = {"content": [{"type": "text", "text": reply}]}
        if self.version != WITH_DISCOVER:
            return reply
        caching = {} if heard.method == "tools/call" else {"ttlMs": 0, "cacheScope": "private"}
        return {"resultType": "complete"} | caching | reply


def decoded(header: str) -> str:
    """A value that no header can hold is sent in base64."""
    if header.startswith("=?base64?") and header.endswith("?="):
        return base64.b64decode(header[len("=?base64?") : -2]).decode()
    return header


class Handler(StreamingHandler):
    server: Tracker

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        tracker = self.server
        if tracker.provider and self.path == f"{RESOURCE_METADATA}{tracker.path}":
            metadata = {
                "resource": tracker.url,
                "authorization_servers": [tracker.provider.url],
                "scopes_supported": [SCOPE],
            }
            self._send(200, json.dumps(metadata).encode())
        elif self._admit({}):
            self._send(405, b"", Allow="POST, DELETE")

    def do_DELETE(self) -> None:
        if heard := self._admit({}):
            ended = self.server.sessions.pop(heard.headers.get("mcp-session-id", ""), None)
            self._send(404 if ended is None else 200, b"")

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        # A sender that is killed midway has asked nothing.
        if len(body) < length or not (heard := self._admit(json.loads(body))):
            return
        try:
            self.server.check(heard)
            if "id" in heard.message:
                self._reply(heard, self.server.reply_to(heard))
            else:
                self._send(202, b"")
        except RpcError as error:
            self._reply(heard, error)

    def _admit(self, message: Json) -> Heard | None:
        if self.path != self.server.path:
            page = f"<html><title>Error</title>Cannot {self.command} {self.path}</html>"
            self._send(404, page.encode(), "text/html")
            return None
        headers = {name.lower(): value for name, value in self.headers.items()}
        admitted = self.server.admit(headers, message)
        if isinstance(admitted, Heard):
            return admitted
        self._refuse(admitted)
        return None

    def _reply(self, heard: Heard, reply: Reply) -> None:
        tracker, envelope = self.server, {"jsonrpc": "2.0", "id": heard.message.get("id")}
        if isinstance(reply, Refusal):
            return self._refuse(reply)
        if isinstance(reply, Raw):
            return self._send(200, reply.body, reply.content_type)
        if isinstance(reply, RpcError):
            return self._send(reply.status, json.dumps(envelope | {"error": reply.body}).encode())

        headers = {}
        if tracker.keeps_sessions and heard.method == "initialize":
            headers["Mcp-Session-Id"] = secrets.token_hex(16)
            tracker.sessions[headers["Mcp-Session-Id"]] = False
        if tracker.streams:
            self._begin(200, {"Content-Type": EVENTS, "Transfer-Encoding": "chunked"} | headers)
            self._send_chunk(b": keep-alive\n\n")
        if isinstance(reply, Cut):
            self.close_connection = True
            return self._send_chunk(b"") if tracker.streams and reply.cleanly else None
        if isinstance(reply, Gate):
            self._wait_at(reply)
            reply = tracker.usual(heard)
        message = json.dumps(envelope | {"result": tracker.result(heard, reply)}).encode()
        if not tracker.streams:
            return self._send(200, message, **headers)
        self._send_chunk(b"event: message\ndata: %b\n\n" % message)
        return self._send_chunk(b"")

    def _refuse(self, refusal: Refusal) -> None:
        self._send(refusal.status, refusal.message.encode(), "text/plain", **refusal.headers)

    def _send(self, status: int, body: bytes, content_type: str = JSON, **headers: str) -> None:
        described = {"Content-Type": content_type} if body else {}
        self._begin(status, described | {"Content-Length": str(len(body))} | headers)
        self.wfile.write(body)
