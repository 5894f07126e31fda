"""A git repository on loopback, served over HTTP to whoever has its password."""

import base64
import os
import secrets
import subprocess
from pathlib import Path

from stage.binary import ENVIRONMENT
from stage.loopback import Loopback, QuietHandler

GIT_ENVIRONMENT = ENVIRONMENT | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder: Path, *arguments: str, stdin: str = "") -> str:
    command = ["git", "-c", "user.name=ada", "-c", "user.email=ada@example.com", *arguments]
    return subprocess.check_output(command, cwd=folder, env=GIT_ENVIRONMENT, input=stdin, text=True)


class Repository(Loopback):
    """Its `main` starts with `greeting.txt`, which has a typing mistake."""

    def __init__(self, folder: Path) -> None:
        self.bare, self.checkout = folder / "app.git", folder / "app"
        self.password = f"git-{secrets.token_hex(12)}"
        git(folder, "init", "--quiet", "--bare", "--initial-branch=main", "app.git")
        git(folder, "init", "--quiet", "--initial-branch=main", "app")
        self.commit("greeting.txt", "helo\n")
        super().__init__(Handler)
        self.url = f"http://{self.host}/acme/app.git"

    def commit(self, name: str, content: str, branch: str = "main") -> None:
        (self.checkout / name).write_text(content)
        git(self.checkout, "add", name)
        git(self.checkout, "commit", "--quiet", f"--message=Write {name}")
        git(self.checkout, "push", "--quiet", str(self.bare), f"HEAD:refs/heads/{branch}")

    def commit_on(self, branch: str, name: str, content: str) -> None:
        """As a colleague would, on a branch that is there already."""
        git(self.checkout, "fetch", "--quiet", str(self.bare), branch)
        git(self.checkout, "checkout", "--quiet", "FETCH_HEAD")
        self.commit(name, content, branch)

    def subjects(self, branch: str) -> list[str]:
        """Those of the commits that `main` lacks, oldest first."""
        return git(self.bare, "log", "--reverse", "--format=%s", f"main..{branch}").splitlines()

    def files(self, branch: str) -> list[str]:
        return git(self.bare, "ls-tree", "-rz", "--name-only", branch).split("\0")[:-1]

    def branches(self) -> list[str]:
        return git(self.bare, "branch", "--format=%(refname:short)").split()

    def read(self, branch: str, name: str = "greeting.txt") -> str:
        return git(self.bare, "show", f"{branch}:{name}")


class Handler(QuietHandler):
    """Checks the password, and leaves the rest to git's own CGI program."""

    server: Repository

    def do_GET(self) -> None:
        repository = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        expected = base64.b64encode(f"deploy:{repository.password}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {expected}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()
            return
        path, _, query = self.path.partition("?")
        variables = GIT_ENVIRONMENT | {
            "GIT_PROJECT_ROOT": str(repository.bare.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "deploy",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path.removeprefix("/acme"),
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        answer = subprocess.check_output(["git", "http-backend"], input=body, env=variables)
        # CGI gives a status other than 200 as the first header.
        status = answer[8:11] if answer.startswith(b"Status: ") else b"200"
        self.wfile.write(b"HTTP/1.0 %b Git\r\n%b" % (status, answer))

    def do_POST(self) -> None:
        self.do_GET()
