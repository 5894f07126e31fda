"""A repository with the pull requests of GitHub, GitLab or Forgejo, as their API docs give them."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from stage.repository import Handler, Repository, git

Json = dict[str, Any]
Reply = tuple[int, Any]

PATHS = {
    "github": "/api/v3/repos/acme/app/pulls",
    "gitlab": "/api/v4/projects/acme%2Fapp/merge_requests",
    "forgejo": "/api/v1/repos/acme/app/pulls",
}
# Each forge's names for the head, the base, the title and the body.
FIELDS = {
    "github": ["head", "base", "title", "body"],
    "gitlab": ["source_branch", "target_branch", "title", "description"],
    "forgejo": ["head", "base", "title", "body"],
}
OPEN = {"github": "open", "gitlab": "opened", "forgejo": "open"}
LARGEST_PAGE = {"github": 30, "gitlab": 20, "forgejo": 50}


@dataclass
class PullRequest:
    head: str
    base: str = "main"
    title: str = "Work"
    body: str = ""
    is_open: bool = True
    from_fork: bool = False


class Forge(Repository):
    def __init__(self, folder: Path, kind: str) -> None:
        super().__init__(folder)
        self.RequestHandlerClass = ForgeHandler
        self.kind = kind
        self.pulls: list[PullRequest] = []
        self.may_open = True
        self.loses_answers = False

    def page(self, number: int) -> str:
        pulls = {"github": "pull", "gitlab": "-/merge_requests", "forgejo": "pulls"}[self.kind]
        return f"http://{self.host}/acme/app/{pulls}/{number}"

    def accepts(self, authorization: str) -> bool:
        """Only Forgejo's API takes a password, and GitLab's knows no `token` scheme."""
        login = base64.b64encode(f"deploy:{self.password}".encode()).decode()
        accepted = [f"Bearer {self.password}"]
        accepted += [f"token {self.password}"] * (self.kind != "gitlab")
        accepted += [f"Basic {login}"] * (self.kind == "forgejo")
        return authorization in accepted

    def listed(self, query: dict[str, str]) -> Reply:
        """Newest first, and a page at a time."""
        if query.get("state") not in (OPEN[self.kind], None):
            return 400, {"error": "state does not have a valid value"}
        found = [(n, pull) for n, pull in enumerate(self.pulls, 1) if pull.is_open][::-1]
        if self.kind == "github" and ":" in query.get("head", ""):
            found = [(n, p) for n, p in found if self._label(p) == query["head"]]
        if self.kind == "gitlab" and "source_branch" in query:
            found = [(n, p) for n, p in found if p.head == query["source_branch"]]
        size, page = LARGEST_PAGE[self.kind], int(query.get("page", 1))
        return 200, [self._shown(*one) for one in found[(page - 1) * size : page * size]]

    def opened(self, fields: Json) -> Reply:
        pull = PullRequest(*(fields.get(name, "") for name in FIELDS[self.kind]))
        if not self.may_open:
            return 403, {"message": "Resource not accessible by personal access token"}
        if not (0 < len(pull.title) <= 255 and {pull.head, pull.base} <= {*self.branches()}):
            return 422, {"message": "Validation Failed"}
        if not git(self.bare, "rev-list", f"{pull.base}..{pull.head}"):
            return 422, {"message": f"No commits between {pull.base} and {pull.head}"}
        if any(p.is_open and self._label(p) == self._label(pull) for p in self.pulls):
            return 422 if self.kind == "github" else 409, {"message": "It exists already"}
        self.pulls.append(pull)
        if self.loses_answers:
            return 502, {"message": "Bad Gateway"}
        return 201, self._shown(len(self.pulls), pull)

    def _label(self, pull: PullRequest) -> str:
        return f"{'fork' if pull.from_fork else 'acme'}:{pull.head}"

    def _shown(self, number: int, pull: PullRequest) -> Json:
        source = 2 if pull.from_fork else 1
        if self.kind == "gitlab":
            projects = {"source_project_id": source, "target_project_id": 1}
            return {"web_url": self.page(number), "source_branch": pull.head} | projects
        head, base = {"ref": pull.head}, {"ref": pull.base}
        if self.kind == "forgejo":
            head, base = head | {"repo_id": source}, base | {"repo_id": 1}
        return {"html_url": self.page(number), "head": head, "base": base}


class ForgeHandler(Handler):
    server: Forge

    def do_GET(self) -> None:
        forge, (path, _, query) = self.server, self.path.partition("?")
        if not path.startswith("/api/"):
            super().do_GET()
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if forge.kind == "github" and not self.headers["User-Agent"]:
            status, answer = 403, {"message": "Requests must have a User-Agent header"}
        elif not forge.accepts(self.headers["Authorization"]):
            status, answer = 401, {"message": "Bad credentials"}
        elif path != PATHS[forge.kind]:
            status, answer = 404, {"message": "Not Found"}
        elif self.command == "GET":
            status, answer = forge.listed(dict(parse_qsl(query)))
        else:
            status, answer = forge.opened(json.loads(body))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())
