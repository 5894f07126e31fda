"""Whoever holds a credential: a person, an outside bot or a run."""

import hmac
import json
import subprocess
from dataclasses import dataclass, replace
from typing import Any

import httpx

from stage.binary import BINARY, ENVIRONMENT, PATIENCE
from stage.site import Node

# Making a client is slow, since it loads certificates. Idle connections die with their server.
HTTP = httpx.Client(
    timeout=PATIENCE, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0)
)


@dataclass(frozen=True)
class Member:
    """Paths are under the workspace. All but `send` fail the test on a refusal."""

    node: Node
    slug: str
    id: str
    token: str

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}

    @property
    def environment(self) -> dict[str, str]:
        """What a program needs in order to act as this member."""
        return ENVIRONMENT | {
            "BYLINE_URL": self.node.url,
            "BYLINE_WORKSPACE": self.slug,
            "BYLINE_TOKEN": self.token,
        }

    def url(self, path: str) -> str:
        return f"{self.node.url}/api/v1/workspaces/{self.slug}/{path}"

    def send(self, method: str, path: str, body: Any = None, **query: Any) -> httpx.Response:
        url = self.url(path)
        return HTTP.request(method, url, headers=self.headers, json=body, params=query)

    def get(self, path: str, **query: Any) -> Any:
        return accepted(self.send("GET", path, **query))

    def list(self, path: str, **query: Any) -> Any:
        return self.get(path, **query)["items"]

    def post(self, path: str, /, **body: Any) -> Any:
        return accepted(self.send("POST", path, body))

    def patch(self, path: str, /, **body: Any) -> Any:
        return accepted(self.send("PATCH", path, body))

    def delete(self, path: str) -> None:
        accepted(self.send("DELETE", path))

    def cli(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [BINARY, *arguments],
            input=stdin,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def printed(self, *arguments: str, stdin: str = "") -> str:
        """The output of a command that must succeed."""
        done = self.cli(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def sign_in(self, name: str, password: str, **headers: str) -> httpx.Response:
        body = {"name": name, "password": password}
        return from_browser("POST", self.url("session"), body, **headers)

    def deliver(self, rule: str, secret: str, body: Any) -> httpx.Response:
        """Calls a rule's webhook, as a stranger who has its secret."""
        content = json.dumps(body).encode()
        headers = signed(secret, content)
        return HTTP.post(self.url(f"rules/{rule}/webhook"), content=content, headers=headers)

    def on(self, node: Node) -> "Member":
        return replace(self, node=node)

    def with_token(self, token: str) -> "Member":
        return replace(self, token=token)

    def scoped(self, **scope: Any) -> "Member":
        return self.with_token(self.post("keys", name="scoped", scope=scope)["key"])

    def document(self, content: str, name: str = "notes", **more: Any) -> str:
        return self.post("artifacts", kind="doc", name=name, content=content, **more)["id"]

    def edit(self, message: dict[str, Any], text: str) -> Any:
        return self.patch(f"entries/{message['id']}", text=text)

    def react(self, message: dict[str, Any], emoji: str) -> None:
        self.post(f"entries/{message['id']}/reactions", emoji=emoji)

    def outside_bot(self, name: str, **settings: Any) -> "Member":
        """A new one, which this member keeps."""
        bot_id = self.post("bots", name=name, **settings)["id"]
        key = self.post(f"bots/{bot_id}/keys", name="tests")["key"]
        return replace(self, id=bot_id, token=key)

    def group(self, name: str, *members: "Member") -> str:
        return self.post("groups", name=name, memberIds=[member.id for member in members])["id"]

    def refusal(self, method: str, path: str, **body: Any) -> tuple[int, str]:
        """The status and the text of an answer that must not be a success."""
        response = self.send(method, path, body or None)
        assert not response.is_success, response.text
        return response.status_code, response.text

    def grant(self, resource_id: str, to: "Member", level: str = "editor") -> str:
        return self.post("grants", resourceId=resource_id, principalId=to.id, level=level)["id"]


def signed(secret: str, content: bytes) -> dict[str, str]:
    """The header with which GitHub signs a delivery."""
    signature = hmac.new(secret.encode(), content, "sha256").hexdigest()
    return {"X-Hub-Signature-256": f"sha256={signature}"}


def from_browser(method: str, url: str, body: Any = None, **headers: str) -> httpx.Response:
    response = HTTP.request(method, url, json=body, headers=headers)
    # Left in the shared client, a cookie would go with everyone's requests.
    HTTP.cookies.clear()
    return response


def cookie_of(response: httpx.Response) -> str:
    accepted(response)
    return response.headers["set-cookie"].partition(";")[0]


def accepted(response: httpx.Response) -> Any:
    request = response.request
    assert response.is_success, f"{request.method} {request.url}: {response.text}"
    return response.json() if response.content else None
