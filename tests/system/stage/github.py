"""GitHub's REST API for one repository: filing an issue, a pull request's files, and labels."""

import json
import re
from collections import defaultdict
from typing import Any
from urllib.parse import parse_qsl

from stage.loopback import Loopback, QuietHandler

Json = dict[str, Any]
Reply = tuple[int, Any]

REPOSITORY = "/repos/acme/app"
TOKEN = "the-token-of-the-repository"
NOT_FOUND = 404, {"message": "Not Found"}
LONGEST = {"title": 256, "body": 65_536}
USUAL_PAGE, LARGEST_PAGE = 30, 100
PATCH = "@@ -0,0 +1,200 @@\n" + "+One more line of the change.\n" * 200


class GitHub(Loopback):
    """Like GitHub, it pays no heed to `Idempotency-Key`."""

    def __init__(self) -> None:
        self.issues: list[Json] = []
        # The paths that each pull request changes, by its number.
        self.pulls: dict[int, list[str]] = {}
        self.labels: defaultdict[int, set[str]] = defaultdict(set)
        super().__init__(Handler)
        self.url = f"http://{self.host}{REPOSITORY}"

    def page(self, number: int) -> str:
        return f"http://{self.host}/acme/app/issues/{number}"

    def answer(self, method: str, target: str, body: Any) -> Reply:
        path, _, query = target.partition("?")
        if (method, path) == ("POST", f"{REPOSITORY}/issues"):
            return self._file(body)
        found = re.fullmatch(rf"{REPOSITORY}/(\w+)/(\d+)/(\w+)", path)
        if not found or (number := int(found[2])) not in self.pulls:
            return NOT_FOUND
        match method, found[1], found[3]:
            case "GET", "pulls", "files":
                return self._files(number, dict(parse_qsl(query)))
            case "POST", "issues", "labels":
                return self._label(number, body)
        return NOT_FOUND

    def _file(self, fields: Any) -> Reply:
        if not isinstance(fields, dict) or "title" not in fields:
            return 422, {"message": 'Invalid request.\n\n"title" wasn\'t supplied.'}
        if not str(fields["title"]).strip():
            return invalid("title can't be blank")
        for name, longest in LONGEST.items():
            if len(str(fields.get(name, ""))) > longest:
                return invalid(f"{name} is too long (maximum is {longest} characters)")
        self.issues.append(fields)
        number = len(self.issues)
        addresses = {"url": f"{self.url}/issues/{number}", "html_url": self.page(number)}
        return 201, fields | addresses | {"number": number, "state": "open"}

    def _files(self, number: int, query: dict[str, str]) -> Reply:
        size = min(int(query.get("per_page", USUAL_PAGE)), LARGEST_PAGE)
        start = (int(query.get("page", 1)) - 1) * size
        return 200, [changed(path) for path in self.pulls[number][start : start + size]]

    def _label(self, number: int, body: Any) -> Reply:
        names = body.get("labels") if isinstance(body, dict) else body
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            return 422, {"message": "Invalid request."}
        self.labels[number] |= set(names)
        return 200, [{"name": name, "color": "ededed"} for name in sorted(self.labels[number])]


def invalid(message: str) -> Reply:
    return 422, {"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]}


def changed(path: str) -> Json:
    """A binary file has no `patch`."""
    counts = {"additions": 200, "deletions": 0, "changes": 200}
    patch = {} if path.endswith(".png") else {"patch": PATCH}
    return {"sha": "5e" * 20, "filename": path, "status": "added"} | counts | patch


class Handler(QuietHandler):
    server: GitHub

    def do_GET(self) -> None:
        status, answer = self._answer()
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def _answer(self) -> Reply:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.headers["User-Agent"]:
            return 403, {"message": "Requests must have a User-Agent header"}
        if self.headers["Authorization"] not in (f"Bearer {TOKEN}", f"token {TOKEN}"):
            return 401, {"message": "Bad credentials"}
        try:
            body = json.loads(sent) if sent else None
        except ValueError:
            return 400, {"message": "Problems parsing JSON"}
        return self.server.answer(self.command, self.path, body)
